#include "opweave/ops/ml/tree_ensemble.h"

#include <algorithm>
#include <cmath>

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/tree_lists.h"
#include "opweave/routines/trees/driver.h"

namespace opweave::ops {
namespace {

std::vector<double> NumbersOrNone(const Tensor* tensor) {
  return tensor != nullptr ? NumbersOf<double>(tensor->Clone().view()) : std::vector<double>();
}

trees::Link CheckedLink(const char* list, int64_t id, bool is_leaf, int64_t nodes, int64_t leaves) {
  if (id < 0 || id >= (is_leaf ? leaves : nodes))
    Fail(list, " names ", is_leaf ? "leaf " : "node ", id, ", but there are ", is_leaf ? leaves : nodes);
  return is_leaf ? ~id : id;
}

/// `members` has the sets, which the nodes then refer to.
std::vector<trees::Node> ReadBranches(const TreeEnsembleOp::Attributes& given,
                                      std::span<const double> members) {
  using trees::Comparison;
  constexpr Comparison kByCode[] = {Comparison::kLessOrEqual, Comparison::kLess,  Comparison::kGreaterOrEqual,
                                    Comparison::kGreater,     Comparison::kEqual, Comparison::kNotEqual,
                                    Comparison::kMember};
  const std::vector<double> modes = NumbersOrNone(given.nodes_modes);
  const std::vector<double> thresholds = NumbersOrNone(given.nodes_splits);
  const std::span<const int64_t> nan_flags = given.nodes_missing_value_tracks_true;
  const size_t count = given.nodes_featureids.size();
  const auto require = [count](const char* name, size_t size) {
    RequireAsMany(name, size, "nodes_featureids", count);
  };
  require("nodes_modes", modes.size());
  require("nodes_splits", thresholds.size());
  require("nodes_truenodeids", given.nodes_truenodeids.size());
  require("nodes_trueleafs", given.nodes_trueleafs.size());
  require("nodes_falsenodeids", given.nodes_falsenodeids.size());
  require("nodes_falseleafs", given.nodes_falseleafs.size());
  if (!nan_flags.empty()) require("nodes_missing_value_tracks_true", nan_flags.size());
  const int64_t leaves = std::ssize(given.leaf_targetids);
  std::vector<trees::Node> nodes;
  for (size_t at = 0; at < count; ++at) {
    CheckFeature(given.nodes_featureids[at], at);
    if (!(modes[at] >= 0 && modes[at] < std::size(kByCode)))
      Fail("nodes_modes has the unknown mode ", modes[at]);
    trees::Node& node =
        nodes.emplace_back(trees::Node{given.nodes_featureids[at], kByCode[static_cast<size_t>(modes[at])],
                                       thresholds[at], !nan_flags.empty() && nan_flags[at] != 0,
                                       CheckedLink("nodes_truenodeids", given.nodes_truenodeids[at],
                                                   given.nodes_trueleafs[at] != 0, count, leaves),
                                       CheckedLink("nodes_falsenodeids", given.nodes_falsenodeids[at],
                                                   given.nodes_falseleafs[at] != 0, count, leaves)});
    if (node.comparison != Comparison::kMember) continue;
    if (members.empty()) Fail("membership_values has no set for node ", at);
    node.members = {members.begin(),
                    std::ranges::find_if(members, [](double member) { return std::isnan(member); })};
    members = members.subspan(std::min(node.members.size() + 1, members.size()));
  }
  return nodes;
}

}  // namespace

struct TreeEnsembleOp::State {
  trees::Forest forest;
};

void TreeEnsembleOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckTargetCount(attributes.n_targets);
  const int64_t shape[] = {CountRows(inputs), attributes.n_targets};
  CheckFeaturesAhead(inputs, attributes.nodes_featureids);
  outputs.Set(kY, inputs[kX].element_type, shape);
}

std::shared_ptr<const TreeEnsembleOp::State> TreeEnsembleOp::Prepare(InstructionSet /*instruction_set*/,
                                                                     const Attributes& attributes,
                                                                     const Inputs& /*constants*/) {
  CheckTargetCount(attributes.n_targets);
  const std::vector<double> members = NumbersOrNone(attributes.membership_values);
  const std::vector<double> weights = NumbersOrNone(attributes.leaf_weights);
  RequireAsMany("leaf_weights", weights.size(), "leaf_targetids", attributes.leaf_targetids.size());
  trees::Ensemble ensemble{{},
                           ReadBranches(attributes, members),
                           std::ssize(weights),
                           {},
                           attributes.n_targets,
                           AggregateOf(attributes.aggregate_function)};
  for (const int64_t root : attributes.tree_roots)
    ensemble.roots.push_back(CheckedLink("tree_roots", root, false, std::ssize(ensemble.nodes), 0));
  for (int64_t leaf = 0; leaf < ensemble.leaf_count; ++leaf) {
    CheckTarget(attributes.leaf_targetids[leaf], attributes.n_targets);
    ensemble.votes.push_back({leaf, attributes.leaf_targetids[leaf], weights[leaf]});
  }
  return std::make_shared<State>(State{trees::Forest(ensemble)});
}

void TreeEnsembleOp::Run(const Context& context, const State* state, const Attributes& attributes,
                         const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<TreeEnsembleOp>(context, state, attributes, inputs);
  CheckFeatures(inputs, model->forest);
  const TensorView y = outputs.Make(kY);
  const auto write = [&](int64_t first, int64_t count, double* totals) {
    WriteScores(PostTransformOf(attributes.post_transform), totals, first, count, y);
  };
  trees::ScoreRows(context, model->forest, inputs[kX], y.dims[0], std::cref(write));
}

}  // namespace opweave::ops
