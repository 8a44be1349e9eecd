#include "opweave/ops/ml/linear_regressor.h"

#include "opweave/ops/common/linear_functions.h"
#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"

namespace opweave::ops {

struct LinearRegressorOp::State : LinearModel {
  using LinearModel::LinearModel;
};

void LinearRegressorOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int64_t features =
      FeaturesPerFunction("coefficients", attributes.coefficients.size(), attributes.targets);
  const int64_t shape[] = {CountRows(inputs, features), attributes.targets};
  outputs.Set(kY, kFloat32, shape);
}

std::shared_ptr<const LinearRegressorOp::State> LinearRegressorOp::Prepare(InstructionSet instruction_set,
                                                                           const Attributes& attributes,
                                                                           const Inputs& /*constants*/) {
  return std::make_shared<State>(attributes.coefficients, attributes.intercepts, attributes.targets,
                                 instruction_set);
}

void LinearRegressorOp::Run(const Context& context, const State* state, const Attributes& attributes,
                            const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<LinearRegressorOp>(context, state, attributes, inputs);
  const TensorView y = outputs.Make(kY);
  const auto write = [&](int64_t first, int64_t count, double* scores) {
    WriteScores(PostTransformOf(attributes.post_transform), scores, first, count, y);
  };
  model->Score(context, inputs[kX], std::cref(write));
}

}  // namespace opweave::ops
