#include "opweave/ops/indexing/non_zero.h"

#include <algorithm>

#include "opweave/base/convert.h"

namespace opweave::ops {
namespace {

template <class T>
bool IsNonZero(const T& x) {
  if constexpr (std::is_same_v<T, std::string>) {
    return !x.empty();
  } else {
    return scalar::Widened(x) != 0;
  }
}

}  // namespace

void NonZeroOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const int64_t shape[] = {inputs[kX].rank, kUnknown};
  outputs.Set(kY, kInt64, shape);
}

void NonZeroOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                    Outputs& outputs) {
  const TensorView& data = inputs[kX];
  VisitElementType(data.element_type, [&]<class T>(std::type_identity<T>) {
    const std::span<const StoredAs<T>> values(data.as<StoredAs<T>>(), data.size());
    const int64_t count =
        std::count_if(values.begin(), values.end(), [](const auto& x) { return IsNonZero(x); });
    const int64_t shape[] = {data.rank, count};
    auto* found = outputs.Make(kY, kInt64, shape).template as<int64_t>();
    int64_t position[kMaxRank] = {};
    for (size_t at = 0; at < values.size() && data.rank > 0; ++at) {
      if (IsNonZero(values[at])) {
        for (size_t axis = 0; axis < data.rank; ++axis) found[axis * count] = position[axis];
        ++found;
      }
      for (size_t axis = data.rank; axis-- > 0 && ++position[axis] == data.dims[axis];) position[axis] = 0;
    }
  });
}

}  // namespace opweave::ops
