#include "opweave/ops/shape/size.h"

namespace opweave::ops {

void SizeOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/, OutputFacts& outputs) {
  outputs.Set(kSize, kInt64, {});
}

void SizeOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                 Outputs& outputs) {
  *outputs.Make(kSize).as<int64_t>() = inputs[kData].size();
}

}  // namespace opweave::ops
