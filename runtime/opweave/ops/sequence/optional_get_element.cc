#include "opweave/ops/sequence/optional_get_element.h"

#include <utility>

namespace opweave::ops {

void OptionalGetElementOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                 OutputFacts& outputs) {
  if (inputs.Has(kInput)) outputs.Set(kOutput, inputs[kInput].element_type, inputs[kInput].shape());
}

void OptionalGetElementOp::Run(const Context& /*context*/, const Attributes& /*attributes*/,
                               const Inputs& inputs, Outputs& outputs) {
  Value content = inputs.ValueOf(kInput);
  if (content.is_nothing()) Fail("the optional is empty");
  outputs.Return(kOutput, std::move(content));
}

}  // namespace opweave::ops
