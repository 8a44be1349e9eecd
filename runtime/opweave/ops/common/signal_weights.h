// What the windows and MelWeightMatrix share: weights that are stored as any type of number.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// Throws unless the attribute `output_datatype` names a type of number.
int32_t CheckedOutputDatatype(int32_t type);

/// Rounds once. For an integer that is toward zero, and it wraps, as in ONNX's reference. The target is
/// dense.
void StoreWeight(const TensorView& target, int64_t index, double weight);

/// Stores weight_at(index) at each index.
template <class WeightAt>
void FillWithWeights(const Context& context, const TensorView& target, const WeightAt& weight_at) {
  constexpr int64_t kWeightsPerCheck = 1 << 16;
  context.TeamFor(target).ForRanges(target.size(), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      if (index % kWeightsPerCheck == 0) context.CheckStop();
      StoreWeight(target, index, weight_at(index));
    }
  });
}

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
