#include "opweave/ops/sequence/sequence_erase.h"

#include <utility>
#include <vector>

#include "opweave/ops/common/sequences.h"

namespace opweave::ops {

void SequenceEraseOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                            OutputFacts& /*outputs*/) {}

void SequenceEraseOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                          Outputs& outputs) {
  const Sequence sequence = inputs.ValueOf(kSequence).sequence();
  const size_t position = PositionIn(sequence, inputs.Has(kPosition) ? ReadInteger(inputs, kPosition) : -1);
  if (position + 1 == sequence.size()) return outputs.Return(kShorter, sequence.WithoutLast());
  std::vector<Tensor> tensors = sequence.tensors();
  tensors.erase(tensors.begin() + static_cast<ptrdiff_t>(position));
  outputs.Return(kShorter, Sequence(std::move(tensors), sequence.element_type()));
}

}  // namespace opweave::ops
