#include "opweave/base/allocation.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <new>

namespace opweave::runtime {
namespace {

constexpr size_t kCacheLineBytes = 64;
constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kLargeBlockBytes = 2 * kHugePageBytes;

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

}  // namespace

std::shared_ptr<void> AllocateBytes(size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  // The tensor ends where its allocation does, so that a read of one byte more is caught.
  void* exact = nullptr;
  if (posix_memalign(&exact, kCacheLineBytes, bytes) != 0) throw std::bad_alloc();
  return {exact, std::free};
#endif
  if (bytes >= kLargeBlockBytes) {
    const std::shared_ptr<LargeBlock> owner(TakeLargeBlock(bytes), FreeLargeBlock);
    return {owner, owner->elements()};
  }
  // Aligning by hand keeps to malloc's fast path, which aligned_alloc leaves.
  size_t space = bytes + kCacheLineBytes;
  void* block = std::malloc(space);
  if (block == nullptr) throw std::bad_alloc();
  const std::shared_ptr<void> owner(block, std::free);
  return {owner, std::align(kCacheLineBytes, bytes, block, space)};
}

}  // namespace opweave::runtime
