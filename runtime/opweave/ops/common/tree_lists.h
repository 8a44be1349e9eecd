// Reads trees from the parallel lists of an operator's attributes.
#pragma once

#include <span>
#include <string_view>

#include "opweave/op/contract.h"
#include "opweave/routines/trees/forest.h"

namespace opweave::ops {

/// Throws unless the list called `name` is as long as the one called `other`.
void RequireAsMany(const char* name, size_t size, const char* other, size_t other_size);

/// Numbers that a node gives as floats or else, with `_as_tensor` after the name, as a tensor.
std::vector<double> FloatsOrTensor(const char* name, std::span<const float> floats, const Tensor* tensor);

template <class Choice>
trees::Aggregate AggregateOf(Choice choice) {
  if (choice == Choice::kAverage) return trees::Aggregate::kAverage;
  if (choice == Choice::kMin) return trees::Aggregate::kMin;
  return choice == Choice::kMax ? trees::Aggregate::kMax : trees::Aggregate::kSum;
}

/// The form in which nodes and leaves are in one list, and go by the id of their tree and their own.
struct NodeLists {
  template <class Attributes>
  explicit NodeLists(const Attributes& given)
      : trees(given.nodes_treeids),
        ids(given.nodes_nodeids),
        features(given.nodes_featureids),
        modes(given.nodes_modes),
        thresholds(FloatsOrTensor("nodes_values", given.nodes_values, given.nodes_values_as_tensor)),
        if_true(given.nodes_truenodeids),
        if_false(given.nodes_falsenodeids),
        is_true_for_nan(given.nodes_missing_value_tracks_true) {}

  std::span<const int64_t> trees;
  std::span<const int64_t> ids;
  std::span<const int64_t> features;
  std::span<const std::string_view> modes;
  std::vector<double> thresholds;
  std::span<const int64_t> if_true;
  std::span<const int64_t> if_false;
  std::span<const int64_t> is_true_for_nan;
};

struct VoteLists {
  const char* prefix;  ///< Of their names.
  std::span<const int64_t> trees;
  std::span<const int64_t> nodes;
  std::span<const int64_t> targets;
  std::vector<double> weights;
};

/// Throws for lists that do not make trees, though not yet for a cycle.
trees::Ensemble ReadEnsemble(const NodeLists& nodes, const VoteLists& votes, int64_t targets);

/// These throw for a number that is out of range.
void CheckTargetCount(int64_t targets);
void CheckFeature(int64_t feature, size_t node);
void CheckTarget(int64_t target, int64_t targets);

/// Before a run, throws if a node is sure to test a feature that x lacks. `modes`, if given, says which
/// nodes are leaves.
void CheckFeaturesAhead(const Inputs& inputs, std::span<const int64_t> features,
                        std::span<const std::string_view> modes = {});

/// The same in a run, where the forest knows its last feature.
void CheckFeatures(const Inputs& inputs, const trees::Forest& forest);

}  // namespace opweave::ops
