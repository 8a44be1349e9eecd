#include "opweave/ops/ml/tree_ensemble_classifier.h"

#include <algorithm>

#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/tree_lists.h"
#include "opweave/routines/trees/driver.h"

namespace opweave::ops {

struct TreeEnsembleClassifierOp::State {
  trees::Forest forest;
  std::vector<double> bases;
  bool is_binary;       ///< Whether two classes have one score.
  bool is_probability;  ///< Whether that score is the second class's probability, rather than its margin.
};

void TreeEnsembleClassifierOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                     OutputFacts& outputs) {
  const ClassLabels labels(attributes.classlabels_int64s, attributes.classlabels_strings);
  Classification::Infer(labels, CountRows(inputs), labels.count(), outputs);
  CheckFeaturesAhead(inputs, attributes.nodes_featureids, attributes.nodes_modes);
}

std::shared_ptr<const TreeEnsembleClassifierOp::State> TreeEnsembleClassifierOp::Prepare(
    InstructionSet /*instruction_set*/, const Attributes& attributes, const Inputs& /*constants*/) {
  const int64_t classes = ClassLabels(attributes.classlabels_int64s, attributes.classlabels_strings).count();
  const VoteLists lists{
      "class_", attributes.class_treeids, attributes.class_nodeids, attributes.class_ids,
      FloatsOrTensor("class_weights", attributes.class_weights, attributes.class_weights_as_tensor)};
  trees::Ensemble ensemble = ReadEnsemble(NodeLists(attributes), lists, classes);
  std::vector<double> bases =
      FloatsOrTensor("base_values", attributes.base_values, attributes.base_values_as_tensor);
  std::vector<trees::Vote>& votes = ensemble.votes;
  const int64_t scored = votes.empty() ? 0 : votes[0].target;
  const bool is_binary =
      classes == 2 && std::ranges::count(votes, scored, &trees::Vote::target) == std::ssize(votes);
  if (classes == 2 && bases.size() == 1) bases.push_back(is_binary ? bases[0] : 0);
  if (!bases.empty()) RequireAsMany("base_values", bases.size(), "the list of class labels", classes);
  if (is_binary) {
    ensemble.targets = 1;
    for (trees::Vote& vote : votes) vote.target = 0;
    if (!bases.empty()) bases = {bases[scored]};
  }
  // A forest's leaves hold shares of a probability, and those of boosted trees have either sign.
  const bool is_probability =
      attributes.post_transform != Attributes::PostTransform::kLogistic &&
      std::ranges::none_of(votes, [](const trees::Vote& vote) { return vote.weight < 0; });
  return std::make_shared<State>(State{trees::Forest(ensemble), std::move(bases), is_binary, is_probability});
}

void TreeEnsembleClassifierOp::Run(const Context& context, const State* state, const Attributes& attributes,
                                   const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<TreeEnsembleClassifierOp>(context, state, attributes, inputs);
  CheckFeatures(inputs, model->forest);
  const Classification results({attributes.classlabels_int64s, attributes.classlabels_strings},
                               PostTransformOf(attributes.post_transform), outputs);
  const double both = model->is_probability ? 1 : 0;
  const auto write = [&](int64_t first, int64_t count, double* totals) {
    AddToRows(model->bases, totals, count);
    model->is_binary ? results.WriteBinary(first, count, totals, both, both / 2)
                     : results.WriteBest(first, count, totals);
  };
  trees::ScoreRows(context, model->forest, inputs[kX], CountRows(inputs), std::cref(write));
}

}  // namespace opweave::ops
