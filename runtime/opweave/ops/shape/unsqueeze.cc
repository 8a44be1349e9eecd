#include "opweave/ops/shape/unsqueeze.h"

namespace opweave::ops {

void UnsqueezeOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kData];
  const int64_t added = ListLength(inputs, kAxes);
  if (!IsKnown(added)) return;
  const size_t rank = data.rank + static_cast<size_t>(added);
  if (rank > kMaxRank) Fail("rank ", rank, " is above the limit of ", kMaxRank);
  if (!inputs.CanRead(kAxes))
    return outputs.SetRank(kExpanded, data.element_type, static_cast<int64_t>(rank));
  const uint64_t axes = DistinctAxisSet(IntegerList(inputs, kAxes), rank);
  FixedShape shape;
  for (size_t next = 0; shape.rank < rank;) shape.Append(Contains(axes, shape.rank) ? 1 : data.dims[next++]);
  outputs.Set(kExpanded, data.element_type, shape.view());
}

void UnsqueezeOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                      Outputs& outputs) {
  outputs.Share(kExpanded, kData);
}

}  // namespace opweave::ops
