#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace opweave::runtime {

/// One axis of a copy; strides are in bytes.
struct CopyAxis {
  int64_t length;
  int64_t source_stride;
  int64_t target_stride;
};

/// Copies elements of 1, 2, 4 or 8 bytes between two layouts. `axes` run outermost first, and may be
/// reordered.
void StridedCopy(const std::byte* source, std::byte* target, int64_t width, std::span<CopyAxis> axes);

}  // namespace opweave::runtime
