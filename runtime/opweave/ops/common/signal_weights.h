// What the windows and MelWeightMatrix share: weights that are worked out in float64, and stored as any
// number.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// Throws unless the attribute `output_datatype` names a type of number.
int32_t CheckedOutputDatatype(int32_t type);

/// Rounds once. For an integer that is toward zero, and it wraps, as in ONNX's reference. The target is
/// dense.
void StoreWeight(const TensorView& target, int64_t index, double weight);

/// The window a0 - a1 cos(x) + a2 cos(2x) over one turn of x, whose end a periodic window leaves out.
struct CosineWindow {
  double a0;
  double a1;
  double a2;
  bool periodic;
};

/// For an operator whose one input is the size.
void InferCosineWindow(int32_t output_datatype, bool periodic, const Inputs& inputs, OutputFacts& outputs);
void FillCosineWindow(const Context& context, const CosineWindow& window, const TensorView& target);

}  // namespace opweave::ops
