// Applies updates to the runs of elements that indices name.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/ops/common/indices.h"

namespace opweave::ops {

enum class Merge { kReplace, kAdd, kMul, kMax, kMin, kMean };

/// From a spec's attribute `reduction`.
template <class Reduction>
Merge MergeOf(Reduction reduction) {
  if (reduction == Reduction::kNone) return Merge::kReplace;
  if (reduction == Reduction::kAdd) return Merge::kAdd;
  if (reduction == Reduction::kMul) return Merge::kMul;
  if (reduction == Reduction::kMax) return Merge::kMax;
  return reduction == Reduction::kMin ? Merge::kMin : Merge::kMean;
}

/// Throws unless the updates can have this shape, and their type can be merged in this way.
void CheckUpdates(const TensorView& updates, Dims shape, Merge merge);

/// Applies the updates to the target, in order.
void ScatterRuns(const Context& context, const Runs& runs, const TensorView& updates, Merge merge,
                 const TensorView& target);

}  // namespace opweave::ops
