#include "opweave/ops/convolution/fused_conv.h"

#include "opweave/ops/common/convolutions.h"

namespace opweave::ops {
namespace {

microkernels::Activation ActivationOf(const FusedConvOp::Attributes& attributes) {
  std::span<const float> parameters = attributes.activation_params;
  const microkernels::Activation activation = ReadActivation(attributes.activation, parameters);
  if (!parameters.empty())
    Fail("activation_params has ", parameters.size(), " more than the activation '", attributes.activation,
         "' takes");
  return activation;
}

}  // namespace

struct FusedConvOp::State {
  routines::Filters filters;
};

void FusedConvOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ActivationOf(attributes);
  const FixedShape shape = InferConvolution(ConvolutionSettings::From(attributes), inputs);
  CheckResidual(inputs, kZ, shape.view());
  outputs.Set(kY, inputs[kX].element_type, shape.view());
}

std::shared_ptr<const FusedConvOp::State> FusedConvOp::Prepare(InstructionSet instruction_set,
                                                               const Attributes& attributes,
                                                               const Inputs& constants) {
  return PrepareConvolution<State>(instruction_set, ConvolutionSettings::From(attributes), constants);
}

void FusedConvOp::Run(const Context& context, const State* state, const Attributes& attributes,
                      const Inputs& inputs, Outputs& outputs) {
  ComputeConvolution(context, ConvolutionSettings::From(attributes),
                     state != nullptr ? &state->filters : nullptr, inputs, outputs, ActivationOf(attributes),
                     inputs[kZ]);
}

}  // namespace opweave::ops
