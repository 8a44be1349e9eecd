#include "opweave/ops/quantization/q_linear_conv_add.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kQLinearConvAddOperands = {QLinearConvAddOp::kX, QLinearConvAddOp::kXZeroPoint,
                                                     QLinearConvAddOp::kW, QLinearConvAddOp::kWZeroPoint};

ConvolutionSettings SettingsOf(const QLinearConvAddOp::Attributes& attributes) {
  return {.window = {{},
                     attributes.strides,
                     attributes.dilations,
                     attributes.pads,
                     static_cast<AutoPad>(attributes.auto_pad)},
          .groups = 1,
          .channels_last = true};
}

}  // namespace

struct QLinearConvAddOp::State {
  routines::IntegerFilters filters;
};

void QLinearConvAddOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape = InferIntegerConvolution(SettingsOf(attributes), inputs, kQLinearConvAddOperands);
  RequireScalars(inputs, {kXScale, kYScale, kYZeroPoint});
  RequireLists(inputs, {kWScale, kB}, inputs[kW].dims[0]);
  RequireZeroOf(inputs, kZ, kYZeroPoint);
  CheckResidual(inputs, kZ, shape.view());
  outputs.Set(kY, inputs[kYZeroPoint].element_type, shape.view());
}

std::shared_ptr<const QLinearConvAddOp::State> QLinearConvAddOp::Prepare(InstructionSet instruction_set,
                                                                         const Attributes& attributes,
                                                                         const Inputs& constants) {
  return StateOf<State>(
      PackIntegerFilters(SettingsOf(attributes), constants, kQLinearConvAddOperands, instruction_set));
}

void QLinearConvAddOp::Run(const Context& context, const State* state, const Attributes& attributes,
                           const Inputs& inputs, Outputs& outputs) {
  ConvolveIntegers(
      context, SettingsOf(attributes), FiltersIn(state), inputs, kQLinearConvAddOperands,
      {.of_weights = inputs[kWScale],
       .of_input = ScaleAt(inputs, kXScale),
       .of_output = ScaleAt(inputs, kYScale),
       .output_zero = routines::ByteAt(inputs[kYZeroPoint]),
       .bias = inputs[kB],
       .residual = {inputs[kZ].data, attributes.y_factor, attributes.z_factor, attributes.shift}},
      outputs.Make(kY));
}

}  // namespace opweave::ops
