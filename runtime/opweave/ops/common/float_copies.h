// Lets code that is compiled only for float32 and float64 serve every type of float.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// float32 for a 16-bit float, and any other type itself.
constexpr int32_t ComputedType(int32_t type) { return type == kFloat16 || type == kBfloat16 ? kFloat32 : type; }

/// A dense tensor with the shape of `view`, in other memory.
inline TensorView ShapedLike(const TensorView& view, int32_t element_type, void* data) {
  return {data, view.dims, nullptr, view.rank, element_type, view.device};
}

/// Between dense tensors of one size, and of any types of float.
void CopyFloats(const Context& context, const TensorView& source, const TensorView& target);

/// Calls compute(x, y), through copies in float32 if they are 16-bit floats.
template <class Compute>
void InComputedType(const Context& context, const TensorView& x, const TensorView& y, const Compute& compute) {
  if (ComputedType(x.element_type) == x.element_type) return compute(x, y);
  const auto x_memory = context.Scratch<float>(x.size());
  const auto y_memory = context.Scratch<float>(y.size());
  const TensorView wide_x = ShapedLike(x, kFloat32, x_memory.data());
  const TensorView wide_y = ShapedLike(y, kFloat32, y_memory.data());
  CopyFloats(context, x, wide_x);
  compute(wide_x, wide_y);
  CopyFloats(context, wide_y, y);
}

}  // namespace opweave::ops
