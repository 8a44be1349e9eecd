// The memory of tensors.
#pragma once

#include <cstddef>
#include <memory>

namespace opweave::runtime {

/// Uninitialised memory, aligned to a cache line. Throws std::bad_alloc.
std::shared_ptr<void> AllocateBytes(size_t bytes);

}  // namespace opweave::runtime
