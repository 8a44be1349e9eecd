#include "opweave/ops/sequence/sequence_erase.h"

#include <utility>

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceEraseOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                            OutputFacts& /*outputs*/) {}

void SequenceEraseOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                          Outputs& outputs) {
  Sequence sequence = inputs.Take(kSequence).TakeSequence();
  const size_t position = PositionIn(sequence, inputs.Has(kPosition) ? ReadInteger(inputs, kPosition) : -1);
  outputs.Return(kShorter, std::move(sequence).Erased(position));
}

}  // namespace opweave::ops
