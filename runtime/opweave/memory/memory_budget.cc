#include "opweave/memory/memory_budget.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/memory/buffer_pool.h"

namespace opweave::runtime {
namespace {

thread_local MemoryBudget* current_budget = nullptr;

}  // namespace

MemoryBudget::MemoryBudget(uint64_t limit, uint64_t kept)
    : limit_(limit), kept_(kept), outer_(std::exchange(current_budget, this)) {}

MemoryBudget::~MemoryBudget() { current_budget = outer_; }

MemoryBudget* MemoryBudget::Current() { return current_budget; }

uint64_t MemoryBudget::Charged() {
  const std::atomic<uint64_t>* held =
      current_budget != nullptr ? current_budget->held_bytes_.load() : nullptr;
  return held != nullptr ? held->load() : 0;
}

uint64_t MemoryBudget::Room() {
  const MemoryBudget* budget = current_budget;
  if (budget == nullptr) return UINT64_MAX;
  const uint64_t taken = budget->kept_ + budget->reserved_text_.load() + Charged();
  const uint64_t allowed = budget->limit_ - budget->withheld_;
  return allowed - std::min(taken, allowed);
}

void MemoryBudget::RequireRoom(uint64_t bytes) const {
  if (bytes <= Room()) return;
  if (BufferPool* pool = BufferPool::Current()) pool->FreeIdleBuffers();
  if (const uint64_t room = Room(); bytes > room)
    Fail("needs ", bytes, " bytes, but only ", room, " are left of the memory limit of ", limit_);
}

void MemoryBudget::ReleaseKept(uint64_t bytes) {
  if (current_budget != nullptr) current_budget->kept_ -= std::min(bytes, current_budget->kept_.load());
}

MemoryBudget::Charge::~Charge() {
  if (held_) held_->fetch_sub(bytes_);
}

void MemoryBudget::Charge::Add(uint64_t bytes) {
  MemoryBudget* budget = current_budget;
  if (budget == nullptr) return;
  budget->RequireRoom(bytes);
  if (!held_) {
    const std::lock_guard lock(budget->mutex_);
    if (!budget->held_) budget->held_ = std::make_shared<std::atomic<uint64_t>>(0);
    held_ = budget->held_;
    budget->held_bytes_.store(held_.get());
  }
  held_->fetch_add(bytes);
  bytes_ += bytes;
}

MemoryBudget::Narrowed::Narrowed(uint64_t room) {
  if (current_budget == nullptr) return;
  withheld_ = Room() - std::min(room, Room());
  current_budget->withheld_ += withheld_;
}

MemoryBudget::Narrowed::~Narrowed() {
  if (current_budget != nullptr) current_budget->withheld_ -= withheld_;
}

MemoryBudget::Joined::Joined(MemoryBudget* budget) : own_(std::exchange(current_budget, budget)) {}

MemoryBudget::Joined::~Joined() { current_budget = own_; }

}  // namespace opweave::runtime
