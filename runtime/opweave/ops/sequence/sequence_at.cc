#include "opweave/ops/sequence/sequence_at.h"

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceAtOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                         OutputFacts& /*outputs*/) {}

void SequenceAtOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                       Outputs& outputs) {
  const Sequence sequence = inputs.ValueOf(kSequence).sequence();
  outputs.Return(kTensor, sequence[PositionIn(sequence, ReadInteger(inputs, kPosition))]);
}

}  // namespace opweave::ops
