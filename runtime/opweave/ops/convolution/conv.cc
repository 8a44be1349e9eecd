#include "opweave/ops/convolution/conv.h"

#include "opweave/ops/common/convolutions.h"

namespace opweave::ops {

struct ConvOp::State {
  routines::Filters filters;
};

void ConvOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kX].element_type,
              InferConvolution(ConvolutionSettings::From(attributes), inputs).view());
}

std::shared_ptr<const ConvOp::State> ConvOp::Prepare(InstructionSet instruction_set,
                                                     const Attributes& attributes, const Inputs& constants) {
  return PrepareConvolution<State>(instruction_set, ConvolutionSettings::From(attributes), constants);
}

void ConvOp::Run(const Context& context, const State* state, const Attributes& attributes,
                 const Inputs& inputs, Outputs& outputs) {
  ComputeConvolution(context, ConvolutionSettings::From(attributes),
                     state != nullptr ? &state->filters : nullptr, inputs, outputs);
}

}  // namespace opweave::ops
