// The memory of tensors.
#pragma once

#include <cstddef>
#include <memory>

namespace opweave::runtime {

/// Uninitialised memory, aligned to a cache line. Throws std::bad_alloc, or Error past the MemoryBudget.
std::shared_ptr<void> AllocateBytes(size_t bytes);

/// The same for empty strings.
std::shared_ptr<void> AllocateStrings(size_t count);

inline constexpr size_t kLargeBlockBytes = size_t{4} << 20;

/// The last few freed blocks of 256 KiB or more wait for a request of their size. This frees them.
void FreeWaitingBlocks();

}  // namespace opweave::runtime
