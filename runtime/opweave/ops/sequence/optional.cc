#include "opweave/ops/sequence/optional.h"

namespace opweave::ops {

void OptionalOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  if (inputs.Has(kInput)) outputs.Set(kOutput, inputs[kInput].element_type, inputs[kInput].shape());
}

void OptionalOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                     Outputs& outputs) {
  inputs.Has(kInput) ? outputs.Share(kOutput, kInput) : outputs.Return(kOutput, inputs.ValueOf(kInput));
}

}  // namespace opweave::ops
