#include "opweave/ops/quantization/conv_integer.h"

#include "opweave/ops/common/integer_products.h"
#include "opweave/routines/quantized/integer_pointwise.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kConvIntegerOperands = {ConvIntegerOp::kX, ConvIntegerOp::kXZeroPoint,
                                                  ConvIntegerOp::kW, ConvIntegerOp::kWZeroPoint};

/// Nothing unless the convolution may run as products of its weights as they were given.
std::optional<routines::PointwiseWeights> PointwiseWeightsOf(const ConvolutionSettings& settings,
                                                             const Inputs& inputs) {
  const routines::PointwiseWeights weights{inputs[ConvIntegerOp::kW], inputs[ConvIntegerOp::kWZeroPoint],
                                           settings.groups};
  return !settings.channels_last && AreThinAndPointwise(weights) ? std::optional(weights) : std::nullopt;
}

}  // namespace

struct ConvIntegerOp::State {
  routines::IntegerFilters filters;
  std::optional<routines::KeptPointwiseWeights> pointwise = {};
};

void ConvIntegerOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape =
      InferIntegerConvolution(ConvolutionSettings::From(attributes), inputs, kConvIntegerOperands);
  outputs.Set(kY, kInt32, shape.view());
}

std::shared_ptr<const ConvIntegerOp::State> ConvIntegerOp::Prepare(InstructionSet instruction_set,
                                                                   const Attributes& attributes,
                                                                   const Inputs& constants) {
  const auto settings = ConvolutionSettings::From(attributes);
  auto filters = PackIntegerFilters(settings, constants, kConvIntegerOperands, instruction_set);
  if (!filters) return nullptr;
  auto state = std::make_shared<State>(State{std::move(*filters)});
  if (const auto weights = PointwiseWeightsOf(settings, constants)) state->pointwise.emplace(*weights);
  return state;
}

void ConvIntegerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                        const Inputs& inputs, Outputs& outputs) {
  const auto settings = ConvolutionSettings::From(attributes);
  const TensorView y = outputs.Make(kY);
  auto weights = state == nullptr ? PointwiseWeightsOf(settings, inputs) : std::nullopt;
  if (state != nullptr && state->pointwise) weights = state->pointwise->view();
  if (weights && y.size() > 0) {
    const auto window = WindowOf(settings, ImageShape(inputs, kX, false), inputs[kW].shape());
    if (TryAsSmallProducts(context, *weights, window, inputs[kX], inputs[kXZeroPoint], y)) return;
  }
  ConvolveIntegers(context, settings, FiltersIn(state), inputs, kConvIntegerOperands, {}, y);
}

}  // namespace opweave::ops
