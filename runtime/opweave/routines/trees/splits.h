// An ensemble with one kind of node, which asks whether a feature is greater than a threshold.
#pragma once

#include "opweave/routines/trees/ensemble.h"

namespace opweave::trees {

struct Split {
  int64_t feature;
  uint64_t threshold;  ///< As scalar::OrderKey gives it.
  bool sends_nan_right;
  Link left;
  Link right;  ///< For greater values.
};

/// Split i stands for node i, so the ensemble's links hold. A test for equality or membership becomes a
/// binary search, whose further splits come after those.
std::vector<Split> SplitsOf(const Ensemble& ensemble);

/// Every split, after its children. Throws if there is a cycle.
std::vector<Link> ChildrenFirst(const std::vector<Split>& splits);

}  // namespace opweave::trees
