// An ensemble laid out for scoring. A row's features are first replaced by their ranks among the model's
// thresholds, so the trees compare small integers whatever the type of the input, and never meet NaN.
#pragma once

#include "opweave/microkernels/trees.h"
#include "opweave/routines/trees/ensemble.h"

namespace opweave::trees {

/// A feature that the trees test. Its rank is the number of its thresholds that are less than its value.
struct Feature {
  int64_t position;
  /// Its thresholds are a perfect search tree of this depth, listed level by level from index `table + 1`.
  size_t table;
  int32_t depth;
  /// The columns of ranks in which NaN is the least value, and the greatest; -1 for one that nothing reads.
  int32_t columns[2];
};

/// A row at this node moves on to `left`, or to the node after that if its rank is greater than the
/// threshold. A leaf leads to itself. Nodes go by their offsets in bytes, which saves each step a
/// multiplication.
struct WalkNode {
  static constexpr uint32_t kLeaf = 1U << 31;

  uint32_t column;     ///< Times kRankLanes.
  uint32_t threshold;  ///< For a leaf, kLeaf and its number.
  uint32_t left;
};

/// Where a column of bytes comes from.
struct ByteColumn {
  uint32_t column;
  uint32_t first_threshold;
};

struct Tree {
  uint32_t root;
  uint32_t steps;  ///< Most rows have reached a leaf after this many.
  // Only for a tree that can be swept.
  uint32_t first_leaf = 0;
  uint32_t first_sweep_node = 0;
  uint32_t sweep_nodes = 0;
};

/// Trees whose weights are added up before they join the totals. That fixes the order of the sums.
struct Chunk {
  static constexpr int64_t kMostTrees = 16;

  int64_t first_tree;
  int64_t trees = 0;
  int64_t target = 0;  ///< With Leaves::kOneTarget.
  int64_t steps = 0;   ///< Of all its trees together, as are the nodes.
  int64_t sweep_nodes = 0;
  bool can_be_swept = true;
};

enum class Leaves {
  kOneTarget,   ///< All the leaves of a tree have one weight, for the same target.
  kAllTargets,  ///< Each has a weight for every target.
  kVotes,       ///< Each has a list of votes.
};

struct Forest {
  /// Throws if the ensemble has a cycle.
  explicit Forest(const Ensemble& ensemble);

  int64_t targets;
  Aggregate aggregate;

  std::vector<Feature> features;  ///< By position.
  std::vector<uint64_t> thresholds;
  int64_t columns = 0;
  std::vector<ByteColumn> byte_columns;

  std::vector<WalkNode> nodes;
  std::vector<microkernels::SweepNode> sweep_nodes;
  std::vector<Tree> trees;
  std::vector<Chunk> chunks;
  int64_t steps = 0;

  Leaves leaves = Leaves::kVotes;
  std::vector<double> weights;  ///< By leaf.
  std::vector<Vote> votes;
  std::vector<std::pair<size_t, size_t>> vote_ranges;  ///< By leaf.
};

}  // namespace opweave::trees
