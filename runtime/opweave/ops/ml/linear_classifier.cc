#include "opweave/ops/ml/linear_classifier.h"

#include "opweave/ops/common/linear_functions.h"
#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"

namespace opweave::ops {
namespace {

/// One for each class, or one for both of two.
int64_t CountLinearFunctions(const LinearClassifierOp::Attributes& attributes) {
  const int64_t classes = ClassLabels(attributes.classlabels_ints, attributes.classlabels_strings).count();
  return classes == 2 && attributes.intercepts.size() == 1 ? 1 : classes;
}

}  // namespace

struct LinearClassifierOp::State : LinearModel {
  using LinearModel::LinearModel;
};

void LinearClassifierOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const ClassLabels labels(attributes.classlabels_ints, attributes.classlabels_strings);
  const int64_t features =
      FeaturesPerFunction("coefficients", attributes.coefficients.size(), CountLinearFunctions(attributes));
  Classification::Infer(labels, CountRows(inputs, features), labels.count(), outputs);
}

std::shared_ptr<const LinearClassifierOp::State> LinearClassifierOp::Prepare(InstructionSet instruction_set,
                                                                             const Attributes& attributes,
                                                                             const Inputs& /*constants*/) {
  return std::make_shared<State>(attributes.coefficients, attributes.intercepts,
                                 CountLinearFunctions(attributes), instruction_set);
}

void LinearClassifierOp::Run(const Context& context, const State* state, const Attributes& attributes,
                             const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<LinearClassifierOp>(context, state, attributes, inputs);
  const ClassLabels labels(attributes.classlabels_ints, attributes.classlabels_strings);
  const Classification results(labels, PostTransformOf(attributes.post_transform), outputs);
  const bool is_binary = CountLinearFunctions(attributes) != labels.count();
  const auto write = [&](int64_t first, int64_t count, double* scores) {
    is_binary ? results.WriteBinary(first, count, scores, 1, 0) : results.WriteBest(first, count, scores);
  };
  model->Score(context, inputs[kX], std::cref(write));
}

}  // namespace opweave::ops
