#include "opweave/ops/image/center_crop_pad.h"

#include "opweave/base/strided_copy.h"

namespace opweave::ops {

void CenterCropPadOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInputData];
  if (!inputs.CanRead(kAxes)) return outputs.SetRank(kOutputData, data.element_type, data.rank);
  const FixedShape axes = ListedAxes(inputs, kAxes, data.rank, data.rank);
  if (!MayEqual(ListLength(inputs, kShape), static_cast<int64_t>(axes.rank)))
    Fail("shape must list ", axes.rank, " lengths, not ", ListLength(inputs, kShape));
  FixedShape shape;
  shape.Append(data.shape());
  for (const int64_t axis : axes.view()) shape.dims[axis] = kUnknown;
  if (inputs.CanRead(kShape)) {
    const FixedShape lengths = IntegerList(inputs, kShape).AsShape();
    if (!IsKnown(lengths.view())) Fail("shape ", ShapeText(lengths.view()), " must not be negative");
    for (size_t index = 0; index < axes.rank; ++index) shape.dims[axes.dims[index]] = lengths.dims[index];
  }
  outputs.Set(kOutputData, data.element_type, shape.view());
}

void CenterCropPadOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                          Outputs& outputs) {
  const TensorView& data = inputs[kInputData];
  const TensorView target = outputs.Make(kOutputData);
  if (target.size() == 0) return;
  if (data.size() == 0) return Clear(target, context.TeamFor(target));
  Window kept(data);
  Window middle(target);
  for (size_t axis = 0; axis < data.rank; ++axis) {
    const int64_t length = std::min(data.dims[axis], target.dims[axis]);
    const int64_t before = (target.dims[axis] - length) / 2;
    for (const auto& [start, end] :
         {std::pair<int64_t, int64_t>{0, before}, {before + length, target.dims[axis]}}) {
      if (start == end) continue;
      const Window border = Window(middle).Narrow(axis, start, end - start);
      Clear(border.view(), context.TeamFor(border.view()));
    }
    kept.Narrow(axis, (data.dims[axis] - length) / 2, length);
    middle.Narrow(axis, before, length);
  }
  CopyView(kept.view(), middle.view(), context.TeamFor(kept.view()));
}

}  // namespace opweave::ops
