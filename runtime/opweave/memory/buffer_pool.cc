#include "opweave/memory/buffer_pool.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "opweave/memory/allocation.h"
#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {
namespace {

constexpr size_t kSmallestBuffer = 64;
/// Buffers that this many runs in a row have not needed are freed.
constexpr uint32_t kRunsRemembered = 8;

thread_local BufferPool* current_pool = nullptr;

size_t BytesOfClass(uint16_t size_class) { return size_t{4 + size_class % 4U} << (size_class / 4); }

}  // namespace

BufferPool::Scope::Scope(BufferPool& pool) : outer_(std::exchange(current_pool, &pool)) {}

BufferPool::Scope::~Scope() { std::exchange(current_pool, outer_)->EndRun(); }

BufferPool::~BufferPool() {
  for (Shelf& shelf : shelves_) shelf.untouched = shelf.buffers.size();
  FreeUntouched();
}

BufferPool* BufferPool::Current() { return current_pool; }

uint16_t BufferPool::ClassOf(size_t bytes) {
  const size_t last = std::max(bytes, kSmallestBuffer) - 1;
  const size_t shift = std::bit_width(last) - 3;
  return static_cast<uint16_t>(4 * shift + (last >> shift) - 3);
}

std::shared_ptr<const void> BufferPool::Take(uint16_t size_class) {
  if (size_class >= shelves_.size()) shelves_.resize(size_class + 1);
  Shelf& shelf = shelves_[size_class];
  if (shelf.buffers.empty()) return AllocateBytes(BytesOfClass(size_class));
  std::shared_ptr<const void> buffer = std::move(shelf.buffers.back());
  shelf.buffers.pop_back();
  idle_bytes_ -= BytesOfClass(size_class);
  shelf.untouched = std::min(shelf.untouched, shelf.buffers.size());
  return buffer;
}

void BufferPool::Give(uint16_t size_class, std::shared_ptr<const void> buffer) noexcept {
  try {
    if (size_class >= shelves_.size()) return;
    shelves_[size_class].buffers.push_back(std::move(buffer));
    idle_bytes_ += BytesOfClass(size_class);
  } catch (const std::bad_alloc&) {
    return;  // The buffer is freed instead.
  }
}

void BufferPool::FreeIdleBuffers() {
  // This run's own buffers give their charges back as they go. The rest were kept from earlier runs.
  const uint64_t held = MemoryBudget::Charged();
  std::fill(shelves_.begin(), shelves_.end(), Shelf());
  const uint64_t own = held - std::min(MemoryBudget::Charged(), held);
  MemoryBudget::ReleaseKept(idle_bytes_ - std::min(own, idle_bytes_));
  idle_bytes_ = 0;
}

void BufferPool::EndRun() {
  if (++runs_ % kRunsRemembered == 0) FreeUntouched();
}

void BufferPool::FreeUntouched() {
  bool frees_large = false;
  for (size_t size_class = 0; size_class < shelves_.size(); ++size_class) {
    auto& [buffers, untouched] = shelves_[size_class];
    frees_large = frees_large || (untouched > 0 && BytesOfClass(size_class) >= kLargeBlockBytes);
    buffers.erase(buffers.begin(), buffers.begin() + static_cast<ptrdiff_t>(untouched));
    idle_bytes_ -= untouched * BytesOfClass(size_class);
    untouched = buffers.size();
  }
  if (frees_large) FreeWaitingBlocks();
}

}  // namespace opweave::runtime
