#include "opweave/ops/copy/tile.h"

#include "opweave/base/strided_copy.h"

namespace opweave::ops {

void TileOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInput];
  if (!inputs.CanRead(kRepeats)) return outputs.SetRank(kOutput, data.element_type, data.rank);
  const FixedShape repeats = IntegerList(inputs, kRepeats).AsShape();
  if (repeats.rank != data.rank)
    Fail("repeats ", ShapeText(repeats.view()), " must have a number for each axis of ",
         DimsText(data.shape()));
  FixedShape shape;
  for (size_t axis = 0; axis < data.rank; ++axis) {
    const int64_t factors[] = {data.dims[axis], repeats.dims[axis]};
    const int64_t dim = CountOf(factors);
    if (repeats.dims[axis] < 0 || (IsKnown(data.dims[axis]) && !IsKnown(dim)))
      Fail("cannot repeat axis ", axis, " of ", DimsText(data.shape()), " ", repeats.dims[axis], " times");
    shape.Append(dim);
  }
  outputs.Set(kOutput, data.element_type, shape.view());
}

void TileOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                 Outputs& outputs) {
  const TensorView& data = inputs[kInput];
  const IntegerList repeats(inputs, kRepeats);
  TensorView target = outputs.Make(kOutput);
  if (target.size() == 0) return;
  // Each axis becomes two: the repeat, and the position within it. Leaving out those of length 1 bounds the
  // rank.
  Window source(data);
  for (size_t axis = data.rank; axis-- > 0;) {
    if (data.dims[axis] == 1) source.Select(axis, 0);
  }
  for (size_t axis = 0, at = 0; axis < data.rank; ++axis) {
    if (repeats[axis] > 1) source.Repeat(at++, repeats[axis]);
    if (data.dims[axis] > 1) ++at;
  }
  target.dims = source.shape().data();
  target.rank = source.shape().size();
  CopyView(source.view(), target, context.TeamFor(target));
}

}  // namespace opweave::ops
