// Routines that walk along an axis in order.
#include <algorithm>
#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/base/scratch.h"
#include "opweave/routines/arguments.h"
#include "opweave/routines/routines.h"

namespace opweave::routines {
namespace {

template <class Visitor>
void VisitOrderedType(int32_t type, const Visitor& visit) {
  VisitElementType(type, [&]<class T>(std::type_identity<T> tag) {
    if constexpr (!std::is_same_v<T, std::string> && !std::is_same_v<T, bool>) visit(tag);
  });
}

/// A signed integer that sorts as a number does. Both zeros give the same, and NaN the greatest.
template <class T>
auto SortKey(T x) {
  if constexpr (std::integral<T>) {
    using Key = std::make_signed_t<T>;
    return static_cast<Key>(std::is_signed_v<T> ? x : x ^ static_cast<T>(std::numeric_limits<Key>::min()));
  } else {
    using Key =
        std::conditional_t<sizeof(T) == 8, int64_t, std::conditional_t<sizeof(T) == 4, int32_t, int16_t>>;
    constexpr Key kGreatest = std::numeric_limits<Key>::max();
    constexpr auto kInfinity = std::bit_cast<Key>(scalar::Convert<T>(std::numeric_limits<float>::infinity()));
    const auto bits = std::bit_cast<Key>(x);
    const auto magnitude = static_cast<Key>(bits & kGreatest);
    return magnitude > kInfinity ? kGreatest : static_cast<Key>(bits < 0 ? -magnitude : magnitude);
  }
}

/// A sort key that is inverted if the least are wanted. With `nan_wins`, NaN stays on top.
template <class T>
auto RankKey(T x, bool least, bool nan_wins) {
  using Key = decltype(SortKey(x));
  const Key key = SortKey(x);
  const bool keeps_nan = nan_wins && !std::integral<T>;
  return keeps_nan && key == std::numeric_limits<Key>::max() ? key : static_cast<Key>(key ^ (least ? -1 : 0));
}

template <class T, class Key>
void ReadKeys(const T* line, int64_t length, int64_t stride, bool least, bool nan_wins, Key* keys) {
  // Two loops, so that the compiler vectorises the first.
  if (stride == 1) {
    for (int64_t at = 0; at < length; ++at) keys[at] = RankKey(line[at], least, nan_wins);
  } else {
    for (int64_t at = 0; at < length; ++at) keys[at] = RankKey(line[at * stride], least, nan_wins);
  }
}

/// Calls visit(outer, inner, keys) for each line along an axis, with the threads sharing the lines.
template <class T, class MakeVisitor>
void ForEachLine(const RoutineCall& call, const AroundAxis& lines, bool least, bool nan_wins,
                 const MakeVisitor& visit) {
  const TensorView& data = call.input(0);
  call.TeamFor(data).ForRanges(lines.outer * lines.inner, [&](int64_t begin, int64_t end) {
    const Scratch<decltype(SortKey(T{}))> keys(lines.length);
    for (int64_t line = begin; line < end; ++line) {
      const int64_t outer = line / lines.inner;
      const int64_t inner = line % lines.inner;
      ReadKeys(data.as<T>() + outer * lines.length * lines.inner + inner, lines.length, lines.inner, least,
               nan_wins, keys.data());
      visit(outer, inner, keys.data());
    }
  });
}

/// For lines that lie side by side: walks a strip of them row by row, which the compiler vectorises.
template <class T>
void FindExtremesOfColumns(const RoutineCall& call, const AroundAxis& lines, bool least, bool takes_last,
                           int64_t* found) {
  constexpr int64_t kStrip = 256;
  using Key = decltype(SortKey(T{}));
  const int64_t strips = DivideUp(lines.inner, kStrip);
  call.TeamFor(call.input(0)).ForRanges(lines.outer * strips, [&](int64_t begin, int64_t end) {
    Key keys[kStrip];
    Key best[kStrip];
    int32_t best_row[kStrip];
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t left = strip % strips * kStrip;
      const int64_t width = std::min(kStrip, lines.inner - left);
      const T* top = call.input(0).as<T>() + strip / strips * lines.length * lines.inner + left;
      for (int32_t step = 0; step < lines.length; ++step) {
        const auto row = static_cast<int32_t>(takes_last ? lines.length - 1 - step : step);
        ReadKeys(top + row * lines.inner, width, 1, least, true, step == 0 ? best : keys);
        if (step == 0) std::fill_n(best_row, width, row);
        for (int64_t at = 0; step > 0 && at < width; ++at) {
          best_row[at] = keys[at] > best[at] ? row : best_row[at];
          best[at] = std::max(best[at], keys[at]);
        }
      }
      std::copy_n(best_row, width, found + strip / strips * lines.inner + left);
    }
  });
}

void FindExtremes(RoutineCall& call, bool least) {
  const auto [signed_axis, keep_dims, last] = call.Integers<3>();
  const Dims dims = call.input(0).shape();
  const size_t axis = NormalAxis(signed_axis, dims.size());
  const AroundAxis lines(dims, axis);
  if (lines.length == 0 && lines.outer * lines.inner > 0)
    Fail("axis ", axis, " of ", ShapeText(dims), " is empty");
  FixedShape shape;
  shape.Append(dims.first(axis));
  if (keep_dims != 0) shape.Append(1);
  auto* const found = call.Output(0, kInt64, shape.Append(dims.subspan(axis + 1)).view()).as<int64_t>();
  VisitOrderedType(call.input(0).element_type, [&, takes_last = last != 0]<class T>(std::type_identity<T>) {
    if (lines.inner >= 8 && lines.length <= INT32_MAX)
      return FindExtremesOfColumns<T>(call, lines, least, takes_last, found);
    ForEachLine<T>(call, lines, least, true, [&]<class Key>(int64_t outer, int64_t inner, const Key* keys) {
      const Key* end = keys + lines.length;
      Key best = keys[0];
      for (const Key* key = keys; key != end; ++key) best = std::max(best, *key);
      found[outer * lines.inner + inner] =
          takes_last
              ? std::find(std::reverse_iterator(end), std::reverse_iterator(keys), best).base() - 1 - keys
              : std::find(keys, end, best) - keys;
    });
  });
}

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

template <class T>
bool IsNonZero(const T& x) {
  if constexpr (std::is_same_v<T, std::string>) {
    return !x.empty();
  } else {
    return scalar::Widened(x) != 0;
  }
}

}  // namespace

void ArgMax(RoutineCall& call) { FindExtremes(call, false); }
void ArgMin(RoutineCall& call) { FindExtremes(call, true); }

void TopK(RoutineCall& call) {
  const auto [signed_axis, largest] = call.Integers<2>();
  const TensorView& data = call.input(0);
  const size_t axis = NormalAxis(signed_axis, data.rank);
  const AroundAxis lines(data.shape(), axis);
  const int64_t k = ReadInteger(call, 1);
  if (k < 0 || k > lines.length)
    Fail("k must be from 0 to the length of axis ", axis, ", ", lines.length, ", not ", k);
  FixedShape shape;
  shape.Append(data.shape()).dims[axis] = k;
  const TensorView values = call.Output(0, data.element_type, shape.view());
  auto* const indices = call.Output(1, kInt64, shape.view()).as<int64_t>();
  if (k == 0) return;
  VisitOrderedType(data.element_type, [&, least = largest == 0]<class T>(std::type_identity<T>) {
    ForEachLine<T>(call, lines, least, false, [&](int64_t outer, int64_t inner, const auto* keys) {
      const Scratch<int64_t> order(std::min(2 * k, lines.length));
      RankGreatest(keys, lines.length, k, order.data());
      for (int64_t rank = 0; rank < k; ++rank) {
        const int64_t at = (outer * k + rank) * lines.inner + inner;
        indices[at] = order[rank];
        values.as<T>()[at] = data.as<T>()[(outer * lines.length + order[rank]) * lines.inner + inner];
      }
    });
  });
}

void NonZero(RoutineCall& call) {
  const TensorView& data = call.input(0);
  VisitElementType(data.element_type, [&]<class T>(std::type_identity<T>) {
    const std::span<const StoredAs<T>> values(data.as<StoredAs<T>>(), data.size());
    const int64_t count =
        std::count_if(values.begin(), values.end(), [](const auto& x) { return IsNonZero(x); });
    const int64_t shape[] = {data.rank, count};
    auto* found = call.Output(0, kInt64, shape).template as<int64_t>();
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

}  // namespace opweave::routines
