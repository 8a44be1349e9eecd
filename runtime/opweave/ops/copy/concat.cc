#include "opweave/ops/copy/concat.h"

#include "opweave/op/joining.h"

namespace opweave::ops {

void ConcatOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const size_t axis = NormalAxis(attributes.axis, inputs[kInputs].rank);
  outputs.Set(kResult, inputs[kInputs].element_type, JoinedShape(inputs.views(), axis, false).view());
}

void ConcatOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  outputs.Join(kResult, inputs.views(), NormalAxis(attributes.axis, inputs[kInputs].rank));
}

}  // namespace opweave::ops
