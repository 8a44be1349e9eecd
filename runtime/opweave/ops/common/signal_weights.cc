#include "opweave/ops/common/signal_weights.h"

#include <cmath>
#include <numbers>

#include "opweave/base/convert.h"
#include "opweave/ops/common/fill.h"

namespace opweave::ops {

int32_t CheckedOutputDatatype(int32_t type) {
  if (!InfoOf(type).is_supported || IsNarrowType(type) || InfoOf(type).kind == ElementKind::kOther) {
    Fail("output_datatype must be a type of number, but is ", ElementTypeName(type));
  }
  return type;
}

void StoreWeight(const TensorView& target, int64_t index, double weight) {
  VisitNumberType(target.element_type, [&]<class T>(std::type_identity<T>) {
    using Rounded = std::conditional_t<std::integral<T>, int64_t, double>;
    target.as<T>()[index] = scalar::Convert<T>(scalar::Cast<Rounded>(weight));
  });
}

void InferCosineWindow(int32_t output_datatype, bool periodic, const Inputs& inputs, OutputFacts& outputs) {
  const int32_t type = CheckedOutputDatatype(output_datatype);
  RequireOneElement(inputs, 0);
  if (!inputs.CanRead(0)) return outputs.SetRank(0, type, 1);
  const int64_t shape[] = {ReadInteger(inputs, 0)};
  if (shape[0] < 0) Fail("size must not be negative, but is ", shape[0]);
  if (shape[0] == 1 && !periodic) Fail("a symmetric window of size 1 has no period");
  outputs.Set(0, type, shape);
}

void FillCosineWindow(const Context& context, const CosineWindow& window, const TensorView& target) {
  const auto period = static_cast<double>(window.periodic ? target.size() : target.size() - 1);
  FillWithWeights(context, target, [&](int64_t index) {
    const double cosine = std::cos(2 * std::numbers::pi * static_cast<double>(index) / period);
    // In this order the peak of each window is exactly 1, which matters to an integer.
    return window.a2 * (2 * cosine * cosine - 1) - window.a1 * cosine + window.a0;
  });
}

}  // namespace opweave::ops
