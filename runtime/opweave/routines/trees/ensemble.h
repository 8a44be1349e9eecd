// Decision trees as a model states them, whichever operator it uses.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opweave::trees {

/// The number of a node or, if it is negative, the complement of the number of a leaf.
using Link = int64_t;

enum class Comparison { kLessOrEqual, kLess, kGreaterOrEqual, kGreater, kEqual, kNotEqual, kMember };

struct Node {
  int64_t feature;
  Comparison comparison;
  double threshold;
  bool is_true_for_nan;
  Link if_true;
  Link if_false;
  std::span<const double> members = {};
};

struct Vote {
  int64_t leaf;
  int64_t target;
  double weight;
};

enum class Aggregate { kAverage, kSum, kMin, kMax };

/// Nodes and leaves may have several parents. Links, leaves and targets are in range, and features are not
/// negative.
struct Ensemble {
  std::vector<Link> roots;
  std::vector<Node> nodes;
  int64_t leaf_count = 0;
  std::vector<Vote> votes;
  int64_t targets = 0;
  Aggregate aggregate = Aggregate::kSum;
};

}  // namespace opweave::trees
