#include "opweave/ops/normalization/batch_normalization.h"

#include "opweave/ops/common/batch_norm.h"

namespace opweave::ops {
namespace {

BatchNormSettings BatchNormSettingsOf(const BatchNormalizationOp::Attributes& attributes) {
  return {.epsilon = attributes.epsilon,
          .momentum = attributes.momentum,
          .channels_last = attributes.channels_last,
          .is_training = attributes.training_mode};
}

}  // namespace

void BatchNormalizationOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferBatchNorm(BatchNormSettingsOf(attributes), inputs, kDeclaredOutputs, outputs);
}

void BatchNormalizationOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                               Outputs& outputs) {
  if (!attributes.training_mode && (outputs.Wants(kRunningMean) || outputs.Wants(kRunningVar)))
    Fail("running_mean and running_var are outputs only in training_mode");
  RunBatchNorm(context, BatchNormSettingsOf(attributes), inputs, outputs);
}

}  // namespace opweave::ops
