#include "opweave/ops/quantization/conv_integer.h"

#include "opweave/ops/common/integer_products.h"
#include "opweave/routines/quantized/integer_pointwise.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kConvIntegerOperands = {ConvIntegerOp::kX, ConvIntegerOp::kXZeroPoint,
                                                  ConvIntegerOp::kW, ConvIntegerOp::kWZeroPoint};

bool MayRunAsProducts(const ConvolutionSettings& settings, const Inputs& inputs) {
  return !settings.channels_last &&
         routines::AreThinAndPointwise(
             {inputs[ConvIntegerOp::kW], inputs[ConvIntegerOp::kWZeroPoint], settings.groups});
}

}  // namespace

struct ConvIntegerOp::State {
  routines::IntegerFilters filters;
  /// The inputs as they were given, if they are thin and pointwise.
  Tensor w = {};
  Tensor w_zero_point = {};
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
  if (MayRunAsProducts(settings, constants)) {
    state->w = Tensor::CopyOf(constants[kW]);
    if (constants.Has(kWZeroPoint)) state->w_zero_point = Tensor::CopyOf(constants[kWZeroPoint]);
  }
  return state;
}

void ConvIntegerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                        const Inputs& inputs, Outputs& outputs) {
  const auto settings = ConvolutionSettings::From(attributes);
  const TensorView y = outputs.Make(kY);
  if (y.size() > 0 && (state != nullptr ? state->w.size() > 0 : MayRunAsProducts(settings, inputs))) {
    const routines::PointwiseWeights weights{
        state != nullptr ? state->w.view() : inputs[kW],
        state != nullptr ? state->w_zero_point.view() : inputs[kWZeroPoint], settings.groups};
    const auto window = WindowOf(settings, ImageShape(inputs, kX, false), inputs[kW].shape());
    if (TryAsSmallProducts(context, weights, window, inputs[kX], inputs[kXZeroPoint], y)) return;
  }
  ConvolveIntegers(context, settings, FiltersIn(state), inputs, kConvIntegerOperands, {}, y);
}

}  // namespace opweave::ops
