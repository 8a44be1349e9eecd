#include "opweave/ops/sequence/split_to_sequence.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "opweave/memory/memory_budget.h"

namespace opweave::ops {

void SplitToSequenceOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                              OutputFacts& /*outputs*/) {}

void SplitToSequenceOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                            Outputs& outputs) {
  const TensorView& data = inputs[kInput];
  const size_t axis = NormalAxis(attributes.axis, data.rank);
  const int64_t total = data.dims[axis];
  const IntegerList lengths(inputs, kSplit);
  const bool is_list = inputs[kSplit].rank == 1;
  if (is_list) CheckSplit(lengths, total);
  const int64_t usual = inputs.Has(kSplit) && !is_list ? lengths[0] : 1;
  if (usual < 1) Fail("split must be positive, not ", usual);
  // Empty parts take room too, so their number is checked before any is made.
  MemoryBudget::Charge().Add(is_list ? 0 : total / usual * 2 * sizeof(Tensor));
  std::vector<Tensor> parts;
  for (int64_t start = 0; is_list ? parts.size() < lengths.size() : start < total;) {
    const int64_t length = is_list ? lengths[parts.size()] : std::min(usual, total - start);
    Window part(data);
    inputs.Has(kSplit) || attributes.keepdims ? part.Narrow(axis, start, length) : part.Select(axis, start);
    parts.push_back(context.CopyOf(part.view()));
    start += length;
  }
  outputs.Return(kSequence, Sequence(std::move(parts), data.element_type));
}

}  // namespace opweave::ops
