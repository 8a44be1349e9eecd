#include "opweave/ops/shape/reshape.h"

namespace opweave::ops {

void ReshapeOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kData];
  if (!inputs.CanRead(kShape))
    return outputs.SetRank(kReshaped, data.element_type, ListLength(inputs, kShape));
  const FixedShape asked = IntegerList(inputs, kShape).AsShape();
  const auto refuse = [&](const char* reason) {
    Fail("cannot reshape ", DimsText(data.shape()), " to ", ShapeText(asked.view()), reason);
  };
  FixedShape shape;
  FixedShape known;  // With 1 for the -1, and for each length that is unknown.
  int64_t* inferred = nullptr;
  for (const int64_t dim : asked.view()) {
    const bool copies = dim == 0 && !attributes.allowzero;
    if (copies && shape.rank >= data.rank) refuse(": a 0 has no dimension to copy");
    if (dim == -1) {
      if (inferred != nullptr) refuse(": only one dimension can be -1");
      inferred = shape.dims + shape.rank;
    }
    const int64_t length = copies ? data.dims[shape.rank] : dim;
    shape.Append(length);
    known.Append(dim == -1 || (copies && !IsKnown(length)) ? 1 : length);
  }
  const int64_t product = CheckedElementCount(known.view());
  if (inferred != nullptr && product == 0) refuse(": beside a 0, the -1 could be anything");
  const int64_t count = CountOf(data.shape());
  if (inferred != nullptr) *inferred = IsKnown(count) ? count / product : kUnknown;
  if (!MayEqual(CountOf(shape.view()), count)) refuse("");
  outputs.Set(kReshaped, data.element_type, shape.view());
}

void ReshapeOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                    Outputs& outputs) {
  outputs.Share(kReshaped, kData);
}

}  // namespace opweave::ops
