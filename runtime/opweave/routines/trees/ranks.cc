#include "opweave/routines/trees/ranks.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "opweave/base/convert.h"
#include "opweave/base/order_key.h"

namespace opweave::trees {
namespace {

using microkernels::kRankLanes;

/// The searches of a group's rows are interleaved, as each step waits for the one before.
template <class T, size_t... kLane>
void RankGroup(const uint64_t* table, const Feature& feature, const T* first, const int64_t* offsets,
               uint32_t* ranks, std::index_sequence<kLane...> /*lanes*/) {
  constexpr uint32_t kGreatest = WalkNode::kLeaf - 1;
  const double values[] = {static_cast<double>(scalar::Widened(first[offsets[kLane]]))...};
  const uint64_t keys[] = {scalar::OrderKey(values[kLane])...};
  uint64_t at[] = {(static_cast<void>(kLane), uint64_t{1})...};
  for (int32_t level = 0; level < feature.depth; ++level)
    ((at[kLane] += at[kLane] + (table[at[kLane]] < keys[kLane])), ...);
  const uint64_t bottom = uint64_t{1} << feature.depth;
  const bool has_nan = std::isnan((... + values[kLane]));
  for (const int side : {0, 1}) {
    if (feature.columns[side] < 0) continue;
    uint32_t* column = ranks + feature.columns[side] * kRankLanes;
    ((column[kLane] = static_cast<uint32_t>(at[kLane] - bottom)), ...);
    if (has_nan) ((column[kLane] = std::isnan(values[kLane]) ? side * kGreatest : column[kLane]), ...);
  }
}

template <class T>
void RankRowsOf(const Forest& forest, std::span<const Feature> features, const Rows& rows, uint32_t* ranks) {
  // These rows and one feature's thresholds stay in the first-level cache.
  constexpr int64_t kBlockRows = 64;
  const int64_t width = rows.matrix.shape().back();
  const T* matrix = rows.matrix.as<T>() + rows.first * width;
  int64_t offsets[kBlockRows];
  for (int64_t top = 0; top < rows.count; top += kBlockRows) {
    const int64_t count = std::min(kBlockRows, rows.count - top);
    for (int64_t row = 0; row < runtime::RoundUp(count, kRankLanes); ++row)
      offsets[row] = (top + std::min(row, count - 1)) * width;
    for (const Feature& feature : features) {
      const uint64_t* table = &forest.thresholds[feature.table];
      const T* first = matrix + feature.position;
      if (rows.count == 1) {
        RankGroup(table, feature, first, offsets, ranks, std::make_index_sequence<1>());
        continue;
      }
      for (int64_t row = 0; row < count; row += kRankLanes)
        RankGroup(table, feature, first, offsets + row, ranks + (top + row) * forest.columns,
                  std::make_index_sequence<kRankLanes>());
    }
  }
}

}  // namespace

void RankRows(const Forest& forest, std::span<const Feature> features, const Rows& rows, uint32_t* ranks) {
  switch (rows.matrix.element_type) {
    case runtime::kFloat32:
      return RankRowsOf<float>(forest, features, rows, ranks);
    case runtime::kFloat64:
      return RankRowsOf<double>(forest, features, rows, ranks);
    case runtime::kFloat16:
      return RankRowsOf<runtime::Float16>(forest, features, rows, ranks);
    case runtime::kInt32:
      return RankRowsOf<int32_t>(forest, features, rows, ranks);
    case runtime::kInt64:
      return RankRowsOf<int64_t>(forest, features, rows, ranks);
    default:
      runtime::FailUnsupportedType(rows.matrix.element_type);
  }
}

}  // namespace opweave::trees
