#include "opweave/ops/shape/align_axes.h"

namespace opweave::ops {

void AlignAxesOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kData];
  const TensorView& other = inputs[kOther];
  FixedShape shape;
  shape.Append(data.shape());
  if (data.rank != 0 && data.rank != other.rank) {
    const size_t axis = NormalAxis(attributes.axis, other.rank);
    if (axis + data.rank > other.rank)
      Fail("cannot line ", DimsText(data.shape()), " up with axis ", axis, " of ", DimsText(other.shape()));
    while (axis + shape.rank < other.rank) shape.Append(1);
  }
  outputs.Set(kAligned, data.element_type, shape.view());
}

void AlignAxesOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                      Outputs& outputs) {
  outputs.Share(kAligned, kData);
}

}  // namespace opweave::ops
