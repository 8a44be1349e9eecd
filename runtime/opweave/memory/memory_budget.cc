#include "opweave/memory/memory_budget.h"

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

thread_local MemoryBudget* current_budget = nullptr;

}  // namespace

MemoryBudget::MemoryBudget(uint64_t limit) : limit_(limit), outer_(std::exchange(current_budget, this)) {}

MemoryBudget::~MemoryBudget() { current_budget = outer_; }

uint64_t MemoryBudget::Room() {
  if (current_budget == nullptr) return UINT64_MAX;
  return current_budget->limit_ - (current_budget->held_ ? current_budget->held_->load() : 0);
}

MemoryBudget::Charge::~Charge() {
  if (held_) held_->fetch_sub(bytes_);
}

void MemoryBudget::Charge::Add(uint64_t bytes) {
  if (current_budget == nullptr) return;
  if (const uint64_t room = Room(); bytes > room) {
    Fail("needs ", bytes, " bytes, but only ", room, " are left of the memory limit of ",
         current_budget->limit_);
  }
  if (!current_budget->held_) current_budget->held_ = std::make_shared<std::atomic<uint64_t>>(0);
  if (!held_) held_ = current_budget->held_;
  held_->fetch_add(bytes);
  bytes_ += bytes;
}

MemoryBudget::Narrowed::Narrowed(uint64_t room) {
  if (current_budget == nullptr) return;
  limit_ = current_budget->limit_;
  if (const uint64_t whole = Room(); room < whole) current_budget->limit_ -= whole - room;
}

MemoryBudget::Narrowed::~Narrowed() {
  if (current_budget != nullptr) current_budget->limit_ = limit_;
}

}  // namespace opweave::runtime
