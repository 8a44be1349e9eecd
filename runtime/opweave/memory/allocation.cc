#include "opweave/memory/allocation.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {
namespace {

#ifdef OPWEAVE_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

constexpr size_t kCacheLineBytes = 64;
constexpr size_t kHugePageBytes = size_t{2} << 20;

/// The start of a large block, whose elements begin at the next huge page.
struct LargeBlock {
  void* elements() {
    const auto after = reinterpret_cast<uintptr_t>(this + 1);
    return reinterpret_cast<std::byte*>(this + 1) + (0 - after) % kHugePageBytes;
  }

  size_t bytes;
};

/// The page faults of a fresh output cost as much as computing it, so the last few that were freed wait here
/// for a request of their size. Any other large request frees them first, so they never raise the peak.
std::array<std::atomic<LargeBlock*>, 4> waiting_blocks{};

LargeBlock* TakeLargeBlock(size_t bytes) {
  for (std::atomic<LargeBlock*>& place : waiting_blocks) {
    LargeBlock* block = place.exchange(nullptr);
    if (block != nullptr && block->bytes == bytes) return block;
    std::free(block);
  }
  void* memory = std::malloc(sizeof(LargeBlock) + kHugePageBytes + bytes);
  if (memory == nullptr) throw std::bad_alloc();
  auto* block = new (memory) LargeBlock{bytes};
  madvise(block->elements(), bytes, MADV_HUGEPAGE);
  return block;
}

void FreeLargeBlock(LargeBlock* block) {
  // The system may take the pages back if it is short of memory.
  madvise(block->elements(), block->bytes / kHugePageBytes * kHugePageBytes, MADV_FREE);
  for (std::atomic<LargeBlock*>& place : waiting_blocks) {
    if (LargeBlock* empty = nullptr; place.compare_exchange_strong(empty, block)) return;
  }
  std::free(block);
}

/// Owns a block, which counts against the budget for as long as it lives.
struct Allocation {
  explicit Allocation(size_t bytes) { charge.Add(bytes); }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { large != nullptr ? FreeLargeBlock(large) : std::free(small); }

  MemoryBudget::Charge charge;
  void* small = nullptr;
  LargeBlock* large = nullptr;
};

}  // namespace

std::shared_ptr<void> AllocateBytes(size_t bytes) {
  const auto owner = std::make_shared<Allocation>(bytes);
  if constexpr (kIsSanitized) {
    // The tensor ends where its allocation does, so that a read of one byte more is caught.
    if (posix_memalign(&owner->small, kCacheLineBytes, bytes) != 0) throw std::bad_alloc();
    return {owner, owner->small};
  }
  if (bytes >= kLargeBlockBytes) {
    owner->large = TakeLargeBlock(bytes);
    return {owner, owner->large->elements()};
  }
  // Aligning by hand keeps to malloc's fast path, which aligned_alloc leaves.
  size_t space = bytes + kCacheLineBytes;
  void* block = owner->small = std::malloc(space);
  if (block == nullptr) throw std::bad_alloc();
  return {owner, std::align(kCacheLineBytes, bytes, block, space)};
}

void FreeWaitingBlocks() {
  for (std::atomic<LargeBlock*>& place : waiting_blocks) std::free(place.exchange(nullptr));
}

std::shared_ptr<void> AllocateStrings(size_t count) {
  struct Strings {
    MemoryBudget::Charge charge;
    std::vector<std::string> items;
  };
  const auto owner = std::make_shared<Strings>();
  owner->charge.Add(count * sizeof(std::string));
  owner->items.resize(count);
  return {owner, owner->items.data()};
}

}  // namespace opweave::runtime
