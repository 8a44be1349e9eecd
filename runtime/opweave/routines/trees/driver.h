#pragma once

#include <functional>

#include "opweave/op/context.h"
#include "opweave/routines/trees/forest.h"

namespace opweave::trees {

/// Gets [count, targets] totals of the rows from `first` on, which it may change. Several threads may call it
/// at once.
using TakeTotals = std::function<void(int64_t first, int64_t count, double* totals)>;

/// Aggregates the weights of each row's leaves in float64. A row's totals depend neither on the other rows
/// nor on the threads. `x` is dense, and its last axis has every feature that the forest tests.
void ScoreRows(const ops::Context& context, const Forest& forest, const runtime::TensorView& x, int64_t rows,
               const TakeTotals& take);

}  // namespace opweave::trees
