#include "opweave/ops/sequence/sequence_empty.h"

namespace opweave::ops {

void SequenceEmptyOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                            OutputFacts& /*outputs*/) {}

void SequenceEmptyOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& /*inputs*/,
                          Outputs& outputs) {
  outputs.Return(kSequence, Sequence({}, attributes.dtype));
}

}  // namespace opweave::ops
