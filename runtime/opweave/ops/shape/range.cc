#include "opweave/ops/shape/range.h"

#include <algorithm>
#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/ops/common/fill.h"

namespace opweave::ops {
namespace {

template <class T>
using Exact = std::conditional_t<std::integral<T>, int64_t, double>;

template <class T>
Exact<T> ReadExactly(const Inputs& inputs, size_t input) {
  RequireOneElement(inputs, input);
  return scalar::Convert<Exact<T>>(*inputs[input].as<T>());
}

int64_t RangeLength(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  const auto distance = [](uint64_t from, uint64_t to, bool upward) {
    return upward ? to - from : from - to;
  };
  const uint64_t steps = (distance(start, limit, delta > 0) - 1) / distance(0, delta, delta > 0);
  return static_cast<int64_t>(std::min<uint64_t>(steps, INT64_MAX - 1)) + 1;
}

int64_t RangeLength(double start, double limit, double delta) {
  const double length = std::ceil((limit - start) / delta);
  if (std::isnan(length)) Fail("the range from ", start, " to ", limit, " by ", delta, " has no length");
  return std::max<int64_t>(scalar::Cast<int64_t>(length), 0);
}

}  // namespace

void RangeOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const int32_t type = inputs[kStart].element_type;
  if (!inputs.CanRead(kStart, kLimit, kDelta)) return outputs.SetRank(kOutput, type, 1);
  VisitNumberType(type, [&]<class T>(std::type_identity<T>) {
    const auto start = ReadExactly<T>(inputs, kStart);
    const auto delta = ReadExactly<T>(inputs, kDelta);
    if (delta == 0) Fail("delta is 0");
    const int64_t shape[] = {RangeLength(start, ReadExactly<T>(inputs, kLimit), delta)};
    outputs.Set(kOutput, type, shape);
  });
}

void RangeOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                  Outputs& outputs) {
  const TensorView target = outputs.Make(kOutput);
  VisitNumberType(target.element_type, [&]<class T>(std::type_identity<T>) {
    // A product may pass the end of int64 on its way to a sum that does not.
    using Wrapping = std::conditional_t<std::integral<T>, uint64_t, double>;
    const auto start = static_cast<Wrapping>(ReadExactly<T>(inputs, kStart));
    const auto delta = static_cast<Wrapping>(ReadExactly<T>(inputs, kDelta));
    context.TeamFor(target).ForRanges(target.size(), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        target.as<T>()[index] =
            scalar::Convert<T>(static_cast<Exact<T>>(start + static_cast<Wrapping>(index) * delta));
      }
    });
  });
}

}  // namespace opweave::ops
