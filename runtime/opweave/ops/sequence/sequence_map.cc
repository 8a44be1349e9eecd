#include "opweave/ops/sequence/sequence_map.h"

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceMapOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                          OutputFacts& /*outputs*/) {}

void SequenceMapOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                        Outputs& outputs) {
  outputs.Return(kSequence, SequenceOf(inputs));
}

}  // namespace opweave::ops
