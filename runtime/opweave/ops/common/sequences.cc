#include "opweave/ops/common/sequences.h"

#include <utility>
#include <vector>

namespace opweave::ops {

size_t PositionIn(const Sequence& sequence, int64_t position, bool past_end) {
  const auto size = static_cast<int64_t>(sequence.size());
  if (position < -size || position >= size + (past_end ? 1 : 0))
    Fail("position ", position, " is out of range for a sequence of ", size, " tensors");
  return position < 0 ? position + size : position;
}

Sequence SequenceOf(const Inputs& inputs) {
  std::vector<Tensor> tensors;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs.Has(input)) tensors.push_back(inputs.ValueOf(input).tensor());
  }
  return Sequence(std::move(tensors));
}

}  // namespace opweave::ops
