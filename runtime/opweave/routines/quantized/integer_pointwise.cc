#include "opweave/routines/quantized/integer_pointwise.h"

#include "opweave/routines/quantized/small_products.h"

namespace opweave::routines {

using runtime::Tensor;
using runtime::TensorView;

KeptPointwiseWeights::KeptPointwiseWeights(const PointwiseWeights& weights)
    : values_(Tensor::CopyOf(weights.values)),
      zeros_(weights.zeros.element_type != runtime::kUndefinedType ? Tensor::CopyOf(weights.zeros)
                                                                   : Tensor()),
      groups_(weights.groups) {}

bool AreThinAndPointwise(const PointwiseWeights& weights) {
  // Fewer are quicker in float32, whose weights stay in registers.
  constexpr int64_t kFewestInputs = 5;
  // With more of both, a dot product of bytes repays transposing the images.
  constexpr int64_t kMostInputs = 128;
  constexpr int64_t kMostOutputs = 32;
  const auto& [values, zeros, groups] = weights;
  const int64_t inputs = values.dims[1];
  return runtime::ElementCount(values.shape().subspan(2)) == 1 &&
         (zeros.element_type == runtime::kUndefinedType || zeros.size() == 1) && inputs >= kFewestInputs &&
         (inputs <= kMostInputs || values.dims[0] / groups <= kMostOutputs);
}

bool TryAsSmallProducts(const ops::Context& context, const PointwiseWeights& weights,
                        const SlidingWindow& window, const TensorView& x, const TensorView& x_zero,
                        const TensorView& y) {
  constexpr int64_t kFewestPixels = 32;
  if (window.input_pixels() < kFewestPixels || !std::ranges::all_of(window.axes, IsPointwise)) return false;
  const auto& [values, zeros, groups] = weights;
  const int64_t w_dims[] = {groups, values.dims[0] / groups, values.dims[1]};
  const int64_t x_dims[] = {x.dims[0], groups, values.dims[1], window.input_pixels()};
  const int64_t y_dims[] = {x.dims[0], groups, values.dims[0] / groups, window.input_pixels()};
  const auto reshaped = [](const TensorView& dense, runtime::Dims dims) {
    return TensorView{dense.data,         dims.data(), nullptr, static_cast<uint32_t>(dims.size()),
                      dense.element_type, dense.device};
  };
  const MatrixProduct product(reshaped(values, w_dims), reshaped(x, x_dims), reshaped(y, y_dims));
  const IntegerScales none;
  const SmallIntegerProducts small{product, zeros, x_zero, none};
  if (!SuitsSmallProducts(small, context.instruction_set())) return false;
  RunSmallProducts(context, small);
  return true;
}

}  // namespace opweave::routines
