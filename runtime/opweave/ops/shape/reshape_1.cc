#include "opweave/ops/shape/reshape_1.h"

#include "opweave/ops/shape/reshape.h"

namespace opweave::ops {

void Reshape1Op::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  ReshapeOp::Infer({.allowzero = false}, inputs, outputs);
}

void Reshape1Op::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                     Outputs& outputs) {
  outputs.Share(kReshaped, kData);
}

}  // namespace opweave::ops
