#include "opweave/ops/common/products.h"

#include <algorithm>

namespace opweave::ops {

FixedShape FactorShape(Dims dims, bool transposed) {
  FixedShape shape;
  shape.Append(dims);
  if (transposed && shape.rank > 1) std::swap(shape.dims[shape.rank - 2], shape.dims[shape.rank - 1]);
  return shape;
}

Window Factor(const TensorView& view, bool transposed) {
  Window factor(view);
  if (transposed && view.rank > 1) factor.Swap(view.rank - 2, view.rank - 1);
  return factor;
}

void FailProduct(const Inputs& inputs, const std::string& reason, size_t second) {
  Fail("cannot multiply ", inputs.NameOf(0), " ", DimsText(inputs[0].shape()), " by ", inputs.NameOf(second),
       " ", DimsText(inputs[second].shape()), ": ", reason);
}

FixedShape InferProduct(const Inputs& inputs, Dims a, Dims b, size_t second) {
  if (a.empty() || b.empty()) FailProduct(inputs, "neither may be a scalar", second);
  const int64_t depth = b.size() == 1 ? b[0] : b.last(2)[0];
  if (!MayEqual(a.back(), depth))
    FailProduct(inputs, Concat("the inner lengths are ", a.back(), " and ", depth), second);
  const auto batch_of = [](Dims factor) { return factor.first(std::max<size_t>(factor.size(), 2) - 2); };
  FixedShape shape;
  shape.Append(batch_of(a));
  if (!BroadcastDims(shape, batch_of(b))) FailProduct(inputs, "the batches do not broadcast", second);
  if (a.size() > 1) shape.Append(a.last(2)[0]);
  if (b.size() > 1) shape.Append(b.back());
  return shape;
}

FixedShape InferGemm(const Inputs& inputs, bool transposes_a, bool transposes_b) {
  if (inputs[1].rank != 2) FailProduct(inputs, "the second must be a matrix");
  const FixedShape a = FactorShape(inputs[0].shape(), transposes_a);
  const FixedShape b = FactorShape(inputs[1].shape(), transposes_b);
  const FixedShape shape = InferProduct(inputs, a.view(), b.view());
  if (inputs.Has(2) && !MayBroadcastTo(inputs[2].shape(), shape.view()))
    Fail("cannot broadcast ", inputs.NameOf(2), " ", DimsText(inputs[2].shape()), " to ",
         DimsText(shape.view()));
  return shape;
}

}  // namespace opweave::ops
