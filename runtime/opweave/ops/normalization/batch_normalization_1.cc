#include "opweave/ops/normalization/batch_normalization_1.h"

#include "opweave/ops/common/batch_norm.h"

namespace opweave::ops {
namespace {

BatchNormSettings BatchNormSettingsOf(const BatchNormalization1Op::Attributes& attributes) {
  return {.epsilon = attributes.epsilon,
          .momentum = attributes.momentum,
          .channels_last = attributes.channels_last,
          .is_training = false,
          .allows_per_activation = !attributes.spatial};
}

}  // namespace

void BatchNormalization1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferBatchNorm(BatchNormSettingsOf(attributes), inputs, kDeclaredOutputs, outputs);
}

void BatchNormalization1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                                Outputs& outputs) {
  BatchNormSettings settings = BatchNormSettingsOf(attributes);
  for (size_t output = kRunningMean; output < kDeclaredOutputs; ++output)
    settings.is_training |= outputs.Wants(output);
  RunBatchNorm(context, settings, inputs, outputs);
}

}  // namespace opweave::ops
