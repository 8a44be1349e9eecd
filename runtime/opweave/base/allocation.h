// The memory of tensors.
#pragma once

#include <cstddef>
#include <memory>

namespace opweave::runtime {

/// Uninitialised memory, aligned to a cache line. Throws std::bad_alloc, or Error past the MemoryBudget.
std::shared_ptr<void> AllocateBytes(size_t bytes);

/// The same for empty strings.
std::shared_ptr<void> AllocateStrings(size_t count);

}  // namespace opweave::runtime
