#include "opweave/ops/sequence/sequence_construct.h"

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceConstructOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                                OutputFacts& /*outputs*/) {}

void SequenceConstructOp::Run(const Context& /*context*/, const Attributes& /*attributes*/,
                              const Inputs& inputs, Outputs& outputs) {
  outputs.Return(kSequence, SequenceOf(inputs));
}

}  // namespace opweave::ops
