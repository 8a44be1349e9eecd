// Lets code that is compiled only for float32 and float64 serve every type of float.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/routines/floats.h"

namespace opweave::ops {

using routines::CopyFloats;

/// A dense tensor with the shape of `view`, in other memory.
inline TensorView ShapedLike(const TensorView& view, int32_t element_type, void* data) {
  return {data, view.dims, nullptr, view.rank, element_type, view.device};
}

/// Calls compute(x, y), through copies in float32 if they are 16-bit floats.
template <class Compute>
void InComputedType(const Context& context, const TensorView& x, const TensorView& y,
                    const Compute& compute) {
  if (runtime::ComputedType(x.element_type) == x.element_type) return compute(x, y);
  const auto x_memory = context.Scratch<float>(x.size());
  const auto y_memory = context.Scratch<float>(y.size());
  const TensorView wide_x = ShapedLike(x, kFloat32, x_memory.data());
  const TensorView wide_y = ShapedLike(y, kFloat32, y_memory.data());
  CopyFloats(context, x, wide_x);
  compute(wide_x, wide_y);
  CopyFloats(context, wide_y, y);
}

}  // namespace opweave::ops
