#include "opweave/ops/quantization/q_linear_conv.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kQLinearConvOperands = {QLinearConvOp::kX, QLinearConvOp::kXZeroPoint,
                                                  QLinearConvOp::kW, QLinearConvOp::kWZeroPoint};

}  // namespace

struct QLinearConvOp::State {
  routines::IntegerFilters filters;
};

void QLinearConvOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape =
      InferIntegerConvolution(ConvolutionSettings::From(attributes), inputs, kQLinearConvOperands);
  RequireScalars(inputs, {kXScale, kYScale, kYZeroPoint});
  RequireLists(inputs, {kWScale, kB}, inputs[kW].dims[0]);
  outputs.Set(kY, inputs[kYZeroPoint].element_type, shape.view());
}

std::shared_ptr<const QLinearConvOp::State> QLinearConvOp::Prepare(InstructionSet instruction_set,
                                                                   const Attributes& attributes,
                                                                   const Inputs& constants) {
  return StateOf<State>(PackIntegerFilters(ConvolutionSettings::From(attributes), constants,
                                           kQLinearConvOperands, instruction_set));
}

void QLinearConvOp::Run(const Context& context, const State* state, const Attributes& attributes,
                        const Inputs& inputs, Outputs& outputs) {
  ConvolveIntegers(context, ConvolutionSettings::From(attributes), FiltersIn(state), inputs,
                   kQLinearConvOperands,
                   {.of_weights = inputs[kWScale],
                    .of_input = ScaleAt(inputs, kXScale),
                    .of_output = ScaleAt(inputs, kYScale),
                    .output_zero = routines::ByteAt(inputs[kYZeroPoint]),
                    .bias = inputs[kB]},
                   outputs.Make(kY));
}

}  // namespace opweave::ops
