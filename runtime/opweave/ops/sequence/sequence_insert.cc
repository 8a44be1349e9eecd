#include "opweave/ops/sequence/sequence_insert.h"

#include <utility>
#include <vector>

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceInsertOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                             OutputFacts& /*outputs*/) {}

void SequenceInsertOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                           Outputs& outputs) {
  const Sequence sequence = inputs.ValueOf(kSequence).sequence();
  const size_t position =
      inputs.Has(kPosition) ? PositionIn(sequence, ReadInteger(inputs, kPosition), true) : sequence.size();
  const Tensor tensor = inputs.ValueOf(kTensor).tensor();
  if (position == sequence.size()) return outputs.Return(kLonger, sequence.Appended(tensor));
  std::vector<Tensor> tensors = sequence.tensors();
  tensors.insert(tensors.begin() + static_cast<ptrdiff_t>(position), tensor);
  outputs.Return(kLonger, Sequence(std::move(tensors), sequence.element_type()));
}

}  // namespace opweave::ops
