#include "opweave/ops/ml/svm_regressor.h"

#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/support_vectors.h"

namespace opweave::ops {

/// A linear function is one support vector with the weight 1.
struct SvmRegressorOp::State {
  SupportVectors vectors;
  LinearFunctions<double> weights;
};

void SvmRegressorOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int64_t features =
      attributes.n_supports == 0
          ? std::ssize(attributes.coefficients)
          : FeaturesPerFunction("support_vectors", attributes.support_vectors.size(), attributes.n_supports);
  const int64_t shape[] = {CountRows(inputs, features), 1};
  outputs.Set(kY, kFloat32, shape);
}

std::shared_ptr<const SvmRegressorOp::State> SvmRegressorOp::Prepare(InstructionSet instruction_set,
                                                                     const Attributes& attributes,
                                                                     const Inputs& /*constants*/) {
  if (attributes.rho.size() != 1) Fail("rho must have one entry, not ", attributes.rho.size());
  if (attributes.coefficients.empty()) Fail("coefficients is empty");
  if (attributes.n_supports == 0) {
    constexpr double kOne = 1;
    return std::make_shared<State>(
        State{{{}, attributes.coefficients, 1, instruction_set}, {&kOne, 1, 1, 1, instruction_set}});
  }
  const int64_t count = std::ssize(attributes.coefficients);
  if (count != attributes.n_supports)
    Fail("coefficients has ", count, " entries, but n_supports is ", attributes.n_supports);
  const std::vector<double> weights(attributes.coefficients.begin(), attributes.coefficients.end());
  return std::make_shared<State>(
      State{{SvmKernel::From(attributes), attributes.support_vectors, count, instruction_set},
            {weights.data(), 1, count, count, instruction_set}});
}

void SvmRegressorOp::Run(const Context& context, const State* state, const Attributes& attributes,
                         const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<SvmRegressorOp>(context, state, attributes, inputs);
  const TensorView y = outputs.Make(kY);
  const auto write = [&](int64_t first, int64_t count, double* kernels) {
    const auto scores = context.Scratch<double>(count);
    model->weights.Apply(context, kernels, count, model->weights.features(), scores.data());
    for (double& score : std::span(scores.data(), count)) {
      score += attributes.rho[0];
      if (attributes.one_class) score = score > 0 ? 1 : -1;
    }
    WriteScores(PostTransformOf(attributes.post_transform), scores.data(), first, count, y);
  };
  model->vectors.Evaluate(context, inputs[kX], std::cref(write));
}

}  // namespace opweave::ops
