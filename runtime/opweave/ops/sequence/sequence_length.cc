#include "opweave/ops/sequence/sequence_length.h"

namespace opweave::ops {

void SequenceLengthOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                             OutputFacts& outputs) {
  outputs.Set(kLength, kInt64, {});
}

void SequenceLengthOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                           Outputs& outputs) {
  const auto length = static_cast<int64_t>(inputs.ValueOf(kSequence).sequence().size());
  *outputs.Make(kLength).as<int64_t>() = length;
}

}  // namespace opweave::ops
