#include "opweave/ops/sequence/sequence_insert.h"

#include <utility>

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceInsertOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                             OutputFacts& /*outputs*/) {}

void SequenceInsertOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                           Outputs& outputs) {
  Sequence sequence = inputs.Take(kSequence).TakeSequence();
  const size_t position =
      inputs.Has(kPosition) ? PositionIn(sequence, ReadInteger(inputs, kPosition), true) : sequence.size();
  outputs.Return(kLonger, std::move(sequence).Inserted(position, inputs.ValueOf(kTensor).tensor()));
}

}  // namespace opweave::ops
