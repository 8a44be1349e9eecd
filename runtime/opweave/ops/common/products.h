// NumPy's matmul, on factors that may have been transposed.
#pragma once

#include <memory>

#include "opweave/op/contract.h"
#include "opweave/routines/gemm_driver.h"
#include "opweave/routines/prepacked_weights.h"

namespace opweave::ops {

/// A transposition swaps the last two axes, and leaves a vector as it is.
FixedShape FactorShape(Dims dims, bool transposed);
Window Factor(const TensorView& view, bool transposed);

/// `a` and `b` are the shapes of the first input and of number `second`, after any transposition.
FixedShape InferProduct(const Inputs& inputs, Dims a, Dims b, size_t second = 1);

/// The shape of a * b + c, for the first three inputs.
FixedShape InferGemm(const Inputs& inputs, bool transposes_a, bool transposes_b);

[[noreturn]] void FailProduct(const Inputs& inputs, const std::string& reason, size_t second = 1);

/// Prepacks the right factor, for a State whose only member is that Tensor. Null unless it is a matrix.
template <class State>
std::shared_ptr<const State> PrepareProduct(InstructionSet instruction_set, const Inputs& constants,
                                            size_t factor, bool transposed = false) {
  if (constants[factor].rank != 2) return nullptr;
  return std::make_shared<State>(State{routines::PrepackWeights(
      Factor(constants[factor], transposed), instruction_set, constants.IsDisposable(factor))});
}

}  // namespace opweave::ops
