#include "opweave/ops/sequence/optional_has_element.h"

namespace opweave::ops {

void OptionalHasElementOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                                 OutputFacts& outputs) {
  outputs.Set(kOutput, kBool, {});
}

void OptionalHasElementOp::Run(const Context& /*context*/, const Attributes& /*attributes*/,
                               const Inputs& inputs, Outputs& outputs) {
  *outputs.Make(kOutput).as<bool>() = !inputs.ValueOf(kInput).is_nothing();
}

}  // namespace opweave::ops
