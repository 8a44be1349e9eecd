#include "opweave/ops/copy/expand.h"

#include <algorithm>

namespace opweave::ops {

void ExpandOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInput];
  if (!inputs.CanRead(kShape)) {
    const int64_t listed = ListLength(inputs, kShape);
    return outputs.SetRank(kOutput, data.element_type,
                           IsKnown(listed) ? std::max<int64_t>(listed, data.rank) : kUnknown);
  }
  const FixedShape asked = IntegerList(inputs, kShape).AsShape();
  CheckedElementCount(asked.view());
  FixedShape shape;
  shape.Append(asked.view());
  if (!BroadcastDims(shape, data.shape()))
    Fail("cannot broadcast ", DimsText(data.shape()), " with ", ShapeText(asked.view()));
  if (IsKnown(shape.view())) CheckedElementCount(shape.view());
  outputs.Set(kOutput, data.element_type, shape.view());
}

void ExpandOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                   Outputs& outputs) {
  outputs.ShareWindow(kOutput, kInput, Window(inputs[kInput]).BroadcastTo(outputs.ShapeOf(kOutput)));
}

}  // namespace opweave::ops
