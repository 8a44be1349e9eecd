#include "opweave/ops/common/products.h"

#include <algorithm>

namespace opweave::ops {

void FailProduct(const Inputs& inputs, const std::string& reason) {
  Fail("cannot multiply ", inputs.NameOf(0), " ", DimsText(inputs[0].shape()), " by ", inputs.NameOf(1), " ",
       DimsText(inputs[1].shape()), ": ", reason);
}

FixedShape InferProduct(const Inputs& inputs, Dims a, Dims b) {
  if (a.empty() || b.empty()) FailProduct(inputs, "neither may be a scalar");
  const int64_t depth = b.size() == 1 ? b[0] : b.last(2)[0];
  if (!MayEqual(a.back(), depth))
    FailProduct(inputs, Concat("the inner lengths are ", a.back(), " and ", depth));
  const auto batch_of = [](Dims factor) { return factor.first(std::max<size_t>(factor.size(), 2) - 2); };
  FixedShape shape;
  shape.Append(batch_of(a));
  if (!BroadcastDims(shape, batch_of(b))) FailProduct(inputs, "the batches do not broadcast");
  if (a.size() > 1) shape.Append(a.last(2)[0]);
  if (b.size() > 1) shape.Append(b.back());
  return shape;
}

}  // namespace opweave::ops
