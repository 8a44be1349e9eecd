#include "opweave/ops/indexing/top_k.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "opweave/ops/common/ranking.h"

namespace opweave::ops {
namespace {

using microkernels::RankingMicrokernels;

/// A key that at least `k` keys reach: the least of the greatest keys of `k` segments.
template <class Key>
Key LowerBoundOfGreatest(const RankingMicrokernels<Key>& kernels, const Key* keys, int64_t length,
                         int64_t k) {
  constexpr int64_t kWorthACall = 16;
  const int64_t segment = length / k;
  Key bound = std::numeric_limits<Key>::max();
  for (const Key* start = keys; start != keys + k * segment; start += segment) {
    bound = std::min(bound, segment >= kWorthACall ? kernels.greatest(start, segment)
                                                   : std::ranges::max(std::span(start, segment)));
  }
  return bound;
}

/// RankGreatest for a small k, which keeps its candidates in order.
template <class Key>
void RankFewGreatest(const Context& context, const RankingMicrokernels<Key>& kernels, const Key* keys,
                     int64_t length, int64_t k, int64_t* order) {
  constexpr int64_t kBlock = 1024;
  Key bound = LowerBoundOfGreatest(kernels, keys, length, k);
  int64_t count = 0;
  for (int64_t start = 0; start < length; start += kBlock) {
    if (start > 0 && start % (kBlock * kBlock) == 0) context.CheckStop();
    int64_t candidates[kBlock];
    const int64_t found =
        kernels.list_reaching(keys, start, std::min(start + kBlock, length), bound, candidates);
    for (const int64_t at : std::span(candidates, found)) {
      if (count == k && keys[at] <= keys[order[k - 1]]) continue;
      int64_t place = count < k ? count++ : k - 1;
      for (; place > 0 && keys[order[place - 1]] < keys[at]; --place) order[place] = order[place - 1];
      order[place] = at;
    }
    if (count == k) bound = std::max(bound, keys[order[k - 1]]);
  }
}

/// Up to so many comparisons, a line is quicker to scan once for each place than to hand to the microkernels.
constexpr int64_t kMostScanned = 48;

/// Ranks a short line without a branch. Each key takes its position as its lowest bits, so that no two are
/// equal.
template <class T>
void RankByScanning(const T* line, int64_t length, int64_t stride, bool least, int64_t k, int64_t* order) {
  using Key = decltype(SortKey(T{}));
  using Entry = std::conditional_t<(sizeof(Key) < 8), int64_t, __int128_t>;
  constexpr int64_t kPositions = 64;
  static_assert(kMostScanned <= kPositions);
  constexpr Entry kTaken = Entry{std::numeric_limits<Key>::min()} * kPositions - 1;
  Entry entries[kMostScanned];
  Entry best = kTaken;
  for (int64_t at = 0; at < length; ++at) {
    const auto key = static_cast<Key>(SortKey(line[at * stride]) ^ (least ? -1 : 0));
    entries[at] = Entry{key} * kPositions + (kPositions - 1 - at);
    best = std::max(best, entries[at]);
  }
  for (int64_t rank = 0;;) {
    order[rank] = kPositions - 1 - static_cast<int64_t>(best & (kPositions - 1));
    entries[order[rank]] = kTaken;
    if (++rank == k) return;
    best = kTaken;
    for (int64_t at = 0; at < length; ++at) best = std::max(best, entries[at]);
  }
}

/// The first position from `at` onward of a block that may have a key above the threshold.
template <class Key>
int64_t SkipBlocksUpTo(Key threshold, const Key* keys, int64_t at, int64_t length) {
  constexpr int64_t kBlock = 32;
  for (; at + kBlock <= length; at += kBlock) {
    Key is_above = 0;
#pragma GCC unroll 1
    for (int64_t index = 0; index < kBlock; ++index) is_above |= keys[at + index] > threshold ? 1 : 0;
    if (is_above != 0) break;
  }
  return at;
}

/// `order` has room for twice `k` positions, or for all. Puts the positions of the `k` greatest keys first,
/// in order. Of equal keys the earlier comes first.
template <class Key>
void RankGreatest(const Context& context, const RankingMicrokernels<Key>& kernels, const Key* keys,
                  int64_t length, int64_t k, int64_t* order) {
  constexpr int64_t kFew = 32;
  if (k <= kFew) return RankFewGreatest(context, kernels, keys, length, k, order);
  SortStopCheck stop_check(context);
  const auto comes_first = [keys, &stop_check](int64_t a, int64_t b) {
    stop_check.Count();
    return keys[a] != keys[b] ? keys[a] > keys[b] : a < b;
  };
  // Candidates pile up to twice k and are then cut back, which raises the threshold for the rest.
  int64_t count = 0;
  for (; count < k; ++count) order[count] = count;
  Key threshold = *std::min_element(keys, keys + k);
  for (int64_t at = k; at < length; ++at) {
    if (at % 32 == 0) at = std::min(SkipBlocksUpTo(threshold, keys, at, length), length - 1);
    if (keys[at] <= threshold) continue;
    order[count++] = at;
    if (count < 2 * k) continue;
    std::nth_element(order, order + k - 1, order + count, comes_first);
    threshold = keys[order[k - 1]];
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
  if (values.size() == 0) return;
  VisitOrderedType(data.element_type, [&, least = !attributes.largest]<class T>(std::type_identity<T>) {
    // Each place of a long ranking costs a sort many steps.
    const int64_t sorting = lines.outer * lines.inner * k * std::bit_width(static_cast<uint64_t>(k));
    context.TeamFor(data.size() + sorting, data.element_type)
        .ForRanges(lines.outer * lines.inner, [&](int64_t begin, int64_t end) {
          using Key = decltype(SortKey(T{}));
          const auto& kernels = microkernels::RankingFor<Key>(context.instruction_set());
          const auto keys = context.Scratch<Key>(lines.length);
          const auto order = context.Scratch<int64_t>(std::min(2 * k, lines.length));
          int64_t outer = begin / lines.inner;
          int64_t inner = begin % lines.inner;
          for (int64_t count = end - begin; count > 0; --count) {
            const T* line = data.as<T>() + outer * lines.length * lines.inner + inner;
            if (lines.length <= kMostScanned && k * lines.length <= kMostScanned) {
              RankByScanning(line, lines.length, lines.inner, least, k, order.data());
            } else {
              ReadKeys(kernels, line, lines.length, lines.inner, least, keys.data());
              RankGreatest(context, kernels, keys.data(), lines.length, k, order.data());
            }
            for (int64_t rank = 0; rank < k; ++rank) {
              const int64_t at = (outer * k + rank) * lines.inner + inner;
              indices[at] = order[rank];
              values.as<T>()[at] = line[order[rank] * lines.inner];
            }
            if (++inner == lines.inner) std::tie(outer, inner) = std::pair(outer + 1, 0);
          }
        });
  });
}

}  // namespace opweave::ops
