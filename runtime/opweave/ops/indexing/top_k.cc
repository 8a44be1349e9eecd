#include "opweave/ops/indexing/top_k.h"

#include <algorithm>

#include "opweave/ops/common/ranking.h"

namespace opweave::ops {
namespace {

/// A key that at least `k` keys reach: the least of the greatest keys of `k` stretches.
template <class Key>
Key FloorOfGreatest(const Key* keys, int64_t length, int64_t k) {
  const int64_t stretch = length / k;
  Key floor = std::numeric_limits<Key>::max();
  for (const Key* start = keys; start != keys + k * stretch; start += stretch) {
    Key peak = std::numeric_limits<Key>::min();
    for (int64_t at = 0; at < stretch; ++at) peak = std::max(peak, start[at]);
    floor = std::min(floor, peak);
  }
  return floor;
}

/// RankGreatest for a small k, which keeps its candidates in order.
template <class Key>
void RankFewGreatest(const Key* keys, int64_t length, int64_t k, int64_t* order) {
  constexpr int64_t kBlock = 256;
  Key floor = FloorOfGreatest(keys, length, k);
  int64_t count = 0;
  for (int64_t start = 0; start < length; start += kBlock) {
    // Few keys reach the floor, and a branch on each would be mispredicted.
    int64_t candidates[kBlock];
    int64_t found = 0;
    const int64_t end = std::min(start + kBlock, length);
#pragma GCC unroll 4
    for (int64_t at = start; at < end; ++at) {
      candidates[found] = at;
      found += keys[at] >= floor ? 1 : 0;
    }
    for (const int64_t at : std::span(candidates, found)) {
      if (count == k && keys[at] <= keys[order[k - 1]]) continue;
      int64_t place = count < k ? count++ : k - 1;
      for (; place > 0 && keys[order[place - 1]] < keys[at]; --place) order[place] = order[place - 1];
      order[place] = at;
    }
    if (count == k) floor = std::max(floor, keys[order[k - 1]]);
  }
}

/// Puts the positions of the `k` greatest keys first, in order. Of equal keys the earlier comes first.
template <class Key>
void RankGreatest(const Key* keys, int64_t length, int64_t k, int64_t* order) {
  constexpr int64_t kFew = 32;
  if (k <= kFew) return RankFewGreatest(keys, length, k, order);
  const auto comes_first = [keys](int64_t a, int64_t b) {
    return keys[a] != keys[b] ? keys[a] > keys[b] : a < b;
  };
  // Candidates pile up to twice k and are then cut back, which raises the bar for the rest.
  int64_t count = 0;
  for (; count < k; ++count) order[count] = count;
  Key bar = *std::min_element(keys, keys + k);
  for (int64_t at = k; at < length; ++at) {
    if (keys[at] <= bar) continue;
    order[count++] = at;
    if (count < 2 * k) continue;
    std::nth_element(order, order + k - 1, order + count, comes_first);
    bar = keys[order[k - 1]];
    count = k;
  }
  std::sort(order, order + count, comes_first);
}

}  // namespace

void TopKOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kX];
  const size_t axis = NormalAxis(attributes.axis, data.rank);
  const int64_t length = data.dims[axis];
  const int64_t k = inputs.CanRead(kK) ? ReadInteger(inputs, kK) : kUnknown;
  if (inputs.CanRead(kK) && (k < 0 || (IsKnown(length) && k > length))) {
    Fail("k must be from 0 to the length of axis ", axis, IsKnown(length) ? Concat(", ", length) : "",
         ", not ", k);
  }
  FixedShape shape;
  shape.Append(data.shape()).dims[axis] = k;
  outputs.Set(kValues, data.element_type, shape.view());
  outputs.Set(kIndices, kInt64, shape.view());
}

void TopKOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                 Outputs& outputs) {
  const TensorView& data = inputs[kX];
  const size_t axis = NormalAxis(attributes.axis, data.rank);
  const AroundAxis lines(data.shape(), axis);
  const TensorView values = outputs.Make(kValues);
  auto* const indices = outputs.Make(kIndices).as<int64_t>();
  const int64_t k = values.dims[axis];
  if (k == 0) return;
  VisitOrderedType(data.element_type, [&, least = !attributes.largest]<class T>(std::type_identity<T>) {
    ForEachLine<T>(context, data, lines, least, [&](int64_t outer, int64_t inner, const auto* keys) {
      const auto order = context.Scratch<int64_t>(std::min(2 * k, lines.length));
      RankGreatest(keys, lines.length, k, order.data());
      for (int64_t rank = 0; rank < k; ++rank) {
        const int64_t at = (outer * k + rank) * lines.inner + inner;
        indices[at] = order[rank];
        values.as<T>()[at] = data.as<T>()[(outer * lines.length + order[rank]) * lines.inner + inner];
      }
    });
  });
}

}  // namespace opweave::ops
