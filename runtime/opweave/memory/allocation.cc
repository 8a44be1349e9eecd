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

/// From here up, malloc may give the pages of a freed block back to the system.
constexpr size_t kKeptBlockBytes = size_t{256} << 10;

/// The start of a block. Its elements begin at the next cache line or, if it is large, the next huge page.
struct Block {
  bool is_large() const { return bytes >= kLargeBlockBytes; }
  size_t alignment() const { return is_large() ? kHugePageBytes : kCacheLineBytes; }
  void* elements() {
    const auto after = reinterpret_cast<uintptr_t>(this + 1);
    return reinterpret_cast<std::byte*>(this + 1) + (0 - after) % alignment();
  }

  size_t bytes;
};

/// The page faults of a fresh output cost as much as computing it, so the last few that were freed wait for a
/// request of their size. Any other request of their class frees them first, so they hardly raise the peak.
class WaitingBlocks {
 public:
  Block* Take(size_t bytes) {
    for (std::atomic<Block*>& place : places_) {
      Block* block = place.exchange(nullptr);
      if (block != nullptr && block->bytes == bytes) return block;
      std::free(block);
    }
    return nullptr;
  }

  void Keep(Block* block) {
    for (std::atomic<Block*>& place : places_) {
      if (Block* empty = nullptr; place.compare_exchange_strong(empty, block)) return;
    }
    std::free(block);
  }

  void Free() {
    for (std::atomic<Block*>& place : places_) std::free(place.exchange(nullptr));
  }

 private:
  std::array<std::atomic<Block*>, 4> places_{};
};

constinit WaitingBlocks waiting_large;
constinit WaitingBlocks waiting_medium;

WaitingBlocks& WaitingFor(const Block& block) { return block.is_large() ? waiting_large : waiting_medium; }

Block* TakeBlock(size_t bytes) {
  const Block wanted{bytes};
  if (Block* block = WaitingFor(wanted).Take(bytes)) return block;
  void* memory = std::malloc(sizeof(Block) + wanted.alignment() + bytes);
  if (memory == nullptr) throw std::bad_alloc();
  auto* block = new (memory) Block(wanted);
  if (block->is_large()) madvise(block->elements(), bytes, MADV_HUGEPAGE);
  return block;
}

void FreeBlock(Block* block) {
  // The system may take the pages back if it is short of memory. Offering them can cost as much as filling
  // them, so it is left for blocks that are larger than any that malloc would keep.
  constexpr size_t kMostThatMallocKeeps = size_t{32} << 20;
  if (block->bytes > kMostThatMallocKeeps)
    madvise(block->elements(), block->bytes / kHugePageBytes * kHugePageBytes, MADV_FREE);
  WaitingFor(*block).Keep(block);
}

/// Owns a block, which counts against the budget for as long as it lives.
struct Allocation {
  explicit Allocation(size_t bytes) { charge.Add(bytes); }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { kept != nullptr ? FreeBlock(kept) : std::free(small); }

  MemoryBudget::Charge charge;
  void* small = nullptr;
  Block* kept = nullptr;
};

}  // namespace

std::shared_ptr<void> AllocateBytes(size_t bytes) {
  const auto owner = std::make_shared<Allocation>(bytes);
  if constexpr (kIsSanitized) {
    // The tensor ends where its allocation does, so that a read of one byte more is caught.
    if (posix_memalign(&owner->small, kCacheLineBytes, bytes) != 0) throw std::bad_alloc();
    return {owner, owner->small};
  }
  if (bytes >= kKeptBlockBytes) {
    owner->kept = TakeBlock(bytes);
    return {owner, owner->kept->elements()};
  }
  // Aligning by hand keeps to malloc's fast path, which aligned_alloc leaves.
  size_t space = bytes + kCacheLineBytes;
  void* block = owner->small = std::malloc(space);
  if (block == nullptr) throw std::bad_alloc();
  return {owner, std::align(kCacheLineBytes, bytes, block, space)};
}

void FreeWaitingBlocks() {
  waiting_large.Free();
  waiting_medium.Free();
}

std::shared_ptr<void> AllocateStrings(size_t count) {
  const auto owner = MemoryBudget::NewStrings(count);
  return {owner, owner->items.data()};
}

}  // namespace opweave::runtime
