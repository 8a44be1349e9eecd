// Checks and reads the scales and zero points of quantised operands.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/routines/quantized/integer_convolution.h"
#include "opweave/routines/quantized/linear.h"

namespace opweave::ops {

/// For an input whose scale and zero point are the next two. Throws unless they suit it and these attributes.
routines::LinearScales ScalesAlong(const Inputs& inputs, int64_t axis, int64_t block);

/// Throws unless each of these inputs is left out or has one element.
void RequireScalars(const Inputs& inputs, std::initializer_list<size_t> positions);

/// Throws unless each is left out, or has one element or one for each of these channels.
void RequireLists(const Inputs& inputs, std::initializer_list<size_t> positions, int64_t channels);

/// Throws if a zero point is given in another type than its tensor.
void RequireZeroOf(const Inputs& inputs, size_t tensor, size_t zero);

/// A scale of one element.
inline float ScaleAt(const Inputs& inputs, size_t input) {
  return static_cast<float>(ReadReal(inputs, input));
}

/// Calls compute(x, y) on float32, for the inputs x, its scale and zero point, and those of y.
template <class Compute>
void ComputeDequantized(const Context& context, const Inputs& inputs, const TensorView& y,
                        const Compute& compute) {
  Tensor wide_x = context.NewTensor(kFloat32, inputs[0].shape());
  Tensor wide_y = context.NewTensor(kFloat32, y.shape());
  routines::Dequantize(context, inputs[0], {inputs[1], inputs[2]}, wide_x.view());
  compute(wide_x.view(), wide_y.view());
  routines::Quantize(context, wide_y.view(), {inputs[3], inputs[4]}, y);
  wide_x.Release();
  wide_y.Release();
}

}  // namespace opweave::ops
