#include "opweave/ops/common/tree_lists.h"

#include <algorithm>
#include <tuple>

#include "opweave/ops/common/numbers.h"

namespace opweave::ops {
namespace {

using trees::Comparison;
using trees::Link;

constexpr std::string_view kLeafMode = "LEAF";

Comparison ComparisonNamed(std::string_view mode) {
  constexpr std::pair<std::string_view, Comparison> kModes[] = {
      {"BRANCH_LEQ", Comparison::kLessOrEqual},    {"BRANCH_LT", Comparison::kLess},
      {"BRANCH_GTE", Comparison::kGreaterOrEqual}, {"BRANCH_GT", Comparison::kGreater},
      {"BRANCH_EQ", Comparison::kEqual},           {"BRANCH_NEQ", Comparison::kNotEqual}};
  for (const auto& [name, comparison] : kModes) {
    if (name == mode) return comparison;
  }
  Fail("nodes_modes has the unknown mode '", std::string(mode), "'");
}

/// Finds the position in the lists of a tree's node.
class NodeDirectory {
 public:
  explicit NodeDirectory(const NodeLists& lists) {
    for (size_t at = 0; at < lists.ids.size(); ++at) entries_.push_back({lists.trees[at], lists.ids[at], at});
    if (!std::is_sorted(entries_.begin(), entries_.end())) std::sort(entries_.begin(), entries_.end());
    for (size_t at = 1; at < entries_.size(); ++at) {
      const auto& [tree, id, position] = entries_[at];
      if (entries_[at - 1].tree == tree && entries_[at - 1].id == id)
        Fail("tree ", tree, " has node ", id, " twice");
    }
  }

  size_t Find(int64_t tree, int64_t id, const char* list) const {
    const auto found = std::lower_bound(entries_.begin(), entries_.end(), Entry{tree, id, 0});
    if (found == entries_.end() || found->tree != tree || found->id != id)
      Fail(list, " names node ", id, ", which tree ", tree, " does not have");
    return found->position;
  }

  /// For each tree, the first of its nodes in the lists that is nobody's child.
  std::vector<size_t> Roots(const std::vector<bool>& is_child) const {
    std::vector<size_t> roots;
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const int64_t tree = entry->tree;
      size_t root = SIZE_MAX;
      for (; entry != entries_.end() && entry->tree == tree; ++entry) {
        if (!is_child[entry->position]) root = std::min(root, entry->position);
      }
      if (root == SIZE_MAX) Fail("tree ", tree, " has a cycle");
      roots.push_back(root);
    }
    return roots;
  }

 private:
  struct Entry {
    int64_t tree;
    int64_t id;
    size_t position;
    auto operator<=>(const Entry&) const = default;
  };

  std::vector<Entry> entries_;
};

void CheckListLengths(const NodeLists& nodes, const VoteLists& votes) {
  const auto require = [&](const char* name, size_t size) {
    RequireAsMany(name, size, "nodes_nodeids", nodes.ids.size());
  };
  require("nodes_treeids", nodes.trees.size());
  require("nodes_featureids", nodes.features.size());
  require("nodes_modes", nodes.modes.size());
  require("nodes_values", nodes.thresholds.size());
  require("nodes_truenodeids", nodes.if_true.size());
  require("nodes_falsenodeids", nodes.if_false.size());
  if (!nodes.is_true_for_nan.empty())
    require("nodes_missing_value_tracks_true", nodes.is_true_for_nan.size());
  const std::string prefix = votes.prefix;
  for (const auto& [name, size] :
       {std::pair("treeids", votes.trees.size()), std::pair("nodeids", votes.nodes.size()),
        std::pair("weights", votes.weights.size())})
    RequireAsMany((prefix + name).c_str(), size, (prefix + "ids").c_str(), votes.targets.size());
}

[[noreturn]] void FailFeature(const Inputs& inputs, int64_t feature) {
  Fail("a tree tests feature ", feature, ", but x has shape ", DimsText(inputs[0].shape()));
}

}  // namespace

void RequireAsMany(const char* name, size_t size, const char* other, size_t other_size) {
  if (size != other_size) Fail(name, " has ", size, " entries, but ", other, " has ", other_size);
}

std::vector<double> FloatsOrTensor(const char* name, std::span<const float> floats, const Tensor* tensor) {
  if (tensor == nullptr) return {floats.begin(), floats.end()};
  if (!floats.empty()) Fail(name, " and ", name, "_as_tensor are both given");
  return NumbersOf<double>(tensor->Clone().view());
}

void CheckTargetCount(int64_t targets) {
  if (targets < 1 || targets > INT32_MAX) Fail("n_targets must be from 1 to ", INT32_MAX, ", not ", targets);
}

void CheckFeature(int64_t feature, size_t node) {
  if (feature < 0) Fail("nodes_featureids has ", feature, " at position ", node);
}

void CheckTarget(int64_t target, int64_t targets) {
  if (target < 0 || target >= targets)
    Fail("a leaf has a weight for score ", target, ", but there are ", targets);
}

trees::Ensemble ReadEnsemble(const NodeLists& nodes, const VoteLists& votes, int64_t targets) {
  CheckListLengths(nodes, votes);
  const NodeDirectory directory(nodes);
  trees::Ensemble ensemble;
  ensemble.targets = targets;
  std::vector<Link> links;
  for (Link splits = 0; const std::string_view mode : nodes.modes)
    links.push_back(mode == kLeafMode ? ~ensemble.leaf_count++ : splits++);
  std::vector<bool> is_child(links.size());
  for (size_t at = 0; at < links.size(); ++at) {
    if (links[at] < 0) continue;
    CheckFeature(nodes.features[at], at);
    const size_t if_true = directory.Find(nodes.trees[at], nodes.if_true[at], "nodes_truenodeids");
    const size_t if_false = directory.Find(nodes.trees[at], nodes.if_false[at], "nodes_falsenodeids");
    is_child[if_true] = is_child[if_false] = true;
    ensemble.nodes.push_back({nodes.features[at], ComparisonNamed(nodes.modes[at]), nodes.thresholds[at],
                              !nodes.is_true_for_nan.empty() && nodes.is_true_for_nan[at] != 0,
                              links[if_true], links[if_false]});
  }
  for (const size_t root : directory.Roots(is_child)) ensemble.roots.push_back(links[root]);
  const std::string list = std::string(votes.prefix) + "nodeids";
  for (size_t at = 0; at < votes.targets.size(); ++at) {
    CheckTarget(votes.targets[at], targets);
    // Some converters also give weights to inner nodes. Those are ignored.
    const Link link = links[directory.Find(votes.trees[at], votes.nodes[at], list.c_str())];
    if (link < 0) ensemble.votes.push_back({~link, votes.targets[at], votes.weights[at]});
  }
  return ensemble;
}

void CheckFeaturesAhead(const Inputs& inputs, std::span<const int64_t> features,
                        std::span<const std::string_view> modes) {
  const int64_t width = inputs[0].shape().back();
  if (inputs.CanRead(0) || !IsKnown(width)) return;
  for (size_t at = 0; at < features.size(); ++at) {
    if (features[at] >= width && (at >= modes.size() || modes[at] != kLeafMode))
      FailFeature(inputs, features[at]);
  }
}

void CheckFeatures(const Inputs& inputs, const trees::Forest& forest) {
  if (!forest.features.empty() && forest.features.back().position >= inputs[0].shape().back())
    FailFeature(inputs, forest.features.back().position);
}

}  // namespace opweave::ops
