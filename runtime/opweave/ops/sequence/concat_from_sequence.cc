#include "opweave/ops/sequence/concat_from_sequence.h"

#include <vector>

#include "opweave/op/joining.h"

namespace opweave::ops {

void ConcatFromSequenceOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                                 OutputFacts& /*outputs*/) {}

void ConcatFromSequenceOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                               Outputs& outputs) {
  const Sequence sequence = inputs.ValueOf(kSequence).sequence();
  if (sequence.size() == 0) Fail("the sequence is empty");
  std::vector<TensorView> parts(sequence.size());
  for (size_t index = 0; index < parts.size(); ++index) parts[index] = HostView(sequence[index]);
  const bool stack = attributes.new_axis;
  const size_t axis = NormalAxis(attributes.axis, parts[0].rank + (stack ? 1 : 0));
  const TensorView target =
      outputs.Make(kResult, sequence.element_type(), JoinedShape(parts, axis, stack).view());
  JoinInto(parts, axis, stack, target, context.TeamFor(target));
}

}  // namespace opweave::ops
