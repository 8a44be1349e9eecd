#include "opweave/ops/copy/concat_1.h"

#include "opweave/ops/copy/concat.h"

namespace opweave::ops {

void Concat1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ConcatOp::Infer({.axis = attributes.axis}, inputs, outputs);
}

void Concat1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  ConcatOp::Run(context, {.axis = attributes.axis}, inputs, outputs);
}

}  // namespace opweave::ops
