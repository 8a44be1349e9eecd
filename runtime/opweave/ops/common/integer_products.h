// What the matrix products and the convolutions of 8-bit integers share.
#pragma once

#include "opweave/ops/common/convolutions.h"
#include "opweave/ops/common/scales.h"

namespace opweave::ops {

/// The positions of the factors and their zero points among the inputs. `a_zero` is kAbsent if the operator
/// has no such input.
struct IntegerOperands {
  static constexpr size_t kAbsent = SIZE_MAX;

  size_t a;
  size_t a_zero;
  size_t b;
  size_t b_zero;
  bool transposes_a = false;
  bool transposes_b = false;
};

/// Checks the factors and their zero points, and gives the shape of the product.
FixedShape InferIntegerProduct(const Inputs& inputs, const IntegerOperands& at);

/// The columns of the right factor, after any transposition.
int64_t ColumnsOf(const Inputs& inputs, const IntegerOperands& at);

/// Nothing for constants that Infer refuses, or that are no matrix.
std::optional<routines::IntegerFilters> PackIntegerFactor(const Inputs& constants, const IntegerOperands& at,
                                                          InstructionSet instruction_set);

/// For a State whose only member is its IntegerFilters.
template <class State>
std::shared_ptr<const State> StateOf(std::optional<routines::IntegerFilters> filters) {
  return filters ? std::make_shared<State>(State{std::move(*filters)}) : nullptr;
}

template <class State>
const routines::IntegerFilters* FiltersIn(const State* state) {
  return state != nullptr ? &state->filters : nullptr;
}

/// `a` and its zero point stand in for those inputs. `prepacked` is null, or stands in for b and its zero
/// point.
void MultiplyIntegers(const Context& context, const routines::IntegerFilters* prepacked, const Inputs& inputs,
                      const IntegerOperands& at, const TensorView& a, const TensorView& a_zero,
                      const routines::IntegerScales& scales, const TensorView& y);

/// Shape inference, prepacking and the run of a convolution, whose first input is the image.
FixedShape InferIntegerConvolution(const ConvolutionSettings& settings, const Inputs& inputs,
                                   const IntegerOperands& at);
std::optional<routines::IntegerFilters> PackIntegerFilters(const ConvolutionSettings& settings,
                                                           const Inputs& constants, const IntegerOperands& at,
                                                           InstructionSet instruction_set,
                                                           routines::Reuse reuse = routines::Reuse::kOften);
void ConvolveIntegers(const Context& context, const ConvolutionSettings& settings,
                      const routines::IntegerFilters* prepacked, const Inputs& inputs,
                      const IntegerOperands& at, const routines::IntegerScales& scales, const TensorView& y);

}  // namespace opweave::ops
