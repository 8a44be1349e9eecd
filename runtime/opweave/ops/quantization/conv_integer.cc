#include "opweave/ops/quantization/conv_integer.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kConvIntegerOperands = {ConvIntegerOp::kX, ConvIntegerOp::kXZeroPoint,
                                                  ConvIntegerOp::kW, ConvIntegerOp::kWZeroPoint};

}  // namespace

struct ConvIntegerOp::State {
  routines::IntegerFilters filters;
};

void ConvIntegerOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape =
      InferIntegerConvolution(ConvolutionSettings::From(attributes), inputs, kConvIntegerOperands);
  outputs.Set(kY, kInt32, shape.view());
}

std::shared_ptr<const ConvIntegerOp::State> ConvIntegerOp::Prepare(InstructionSet instruction_set,
                                                                   const Attributes& attributes,
                                                                   const Inputs& constants) {
  return StateOf<State>(PackIntegerFilters(ConvolutionSettings::From(attributes), constants,
                                           kConvIntegerOperands, instruction_set));
}

void ConvIntegerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                        const Inputs& inputs, Outputs& outputs) {
  ConvolveIntegers(context, ConvolutionSettings::From(attributes), FiltersIn(state), inputs,
                   kConvIntegerOperands, {}, outputs.Make(kY));
}

}  // namespace opweave::ops
