// Copies elements between any two layouts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "opweave/base/executor.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// One axis of a copy; strides are in bytes.
struct CopyAxis {
  int64_t length;
  int64_t source_stride;
  int64_t target_stride;
};

/// The axes of a copy between views, without those of length 1, and joined where they continue each other.
/// Returns how many there are.
size_t MergedAxes(const TensorView& source, const TensorView& target, CopyAxis* axes);

/// Copies elements of 1, 2, 4 or 8 bytes, or strings. `axes` run outermost first, and may be reordered.
void StridedCopy(const std::byte* source, std::byte* target, int64_t width, std::span<CopyAxis> axes);

/// Copies between views on the CPU that have the same shape and type, and that do not overlap.
void CopyView(const TensorView& source, const TensorView& target, Team team = {});

}  // namespace opweave::runtime
