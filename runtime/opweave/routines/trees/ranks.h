#pragma once

#include "opweave/base/tensor_view.h"
#include "opweave/routines/trees/forest.h"

namespace opweave::trees {

/// Some rows of a dense matrix of numbers.
struct Rows {
  const runtime::TensorView& matrix;
  int64_t first;
  int64_t count;
};

/// Writes the columns of these features in `ranks`, which is [groups, forest.columns, kRankLanes]. Unless
/// there is only one row, the last is repeated to fill its group.
void RankRows(const Forest& forest, std::span<const Feature> features, const Rows& rows, uint32_t* ranks);

}  // namespace opweave::trees
