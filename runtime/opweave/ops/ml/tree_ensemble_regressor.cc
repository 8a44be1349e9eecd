#include "opweave/ops/ml/tree_ensemble_regressor.h"

#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/tree_lists.h"
#include "opweave/routines/trees/driver.h"

namespace opweave::ops {

struct TreeEnsembleRegressorOp::State {
  trees::Forest forest;
  std::vector<double> bases;
};

void TreeEnsembleRegressorOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                    OutputFacts& outputs) {
  CheckTargetCount(attributes.n_targets);
  const int64_t shape[] = {CountRows(inputs), attributes.n_targets};
  CheckFeaturesAhead(inputs, attributes.nodes_featureids, attributes.nodes_modes);
  outputs.Set(kY, kFloat32, shape);
}

std::shared_ptr<const TreeEnsembleRegressorOp::State> TreeEnsembleRegressorOp::Prepare(
    InstructionSet /*instruction_set*/, const Attributes& attributes, const Inputs& /*constants*/) {
  CheckTargetCount(attributes.n_targets);
  const VoteLists votes{
      "target_", attributes.target_treeids, attributes.target_nodeids, attributes.target_ids,
      FloatsOrTensor("target_weights", attributes.target_weights, attributes.target_weights_as_tensor)};
  trees::Ensemble ensemble = ReadEnsemble(NodeLists(attributes), votes, attributes.n_targets);
  ensemble.aggregate = AggregateOf(attributes.aggregate_function);
  std::vector<double> bases =
      FloatsOrTensor("base_values", attributes.base_values, attributes.base_values_as_tensor);
  if (!bases.empty()) RequireAsMany("base_values", bases.size(), "a row of y", attributes.n_targets);
  return std::make_shared<State>(State{trees::Forest(ensemble), std::move(bases)});
}

void TreeEnsembleRegressorOp::Run(const Context& context, const State* state, const Attributes& attributes,
                                  const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<TreeEnsembleRegressorOp>(context, state, attributes, inputs);
  CheckFeatures(inputs, model->forest);
  const TensorView y = outputs.Make(kY);
  const auto write = [&](int64_t first, int64_t count, double* totals) {
    AddToRows(model->bases, totals, count);
    WriteScores(PostTransformOf(attributes.post_transform), totals, first, count, y);
  };
  trees::ScoreRows(context, model->forest, inputs[kX], y.dims[0], std::cref(write));
}

}  // namespace opweave::ops
