// Batch normalisation, in all its versions. The inputs are x, a scale, a bias, a mean and a variance.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

struct BatchNormSettings {
  double epsilon;
  double momentum;
  bool channels_last;
  bool is_training;
  /// Whether each pixel of each channel may have parameters of its own, as with `spatial` 0.
  bool allows_per_activation = false;
};

/// The outputs after the first are means and variances in turn: the running ones, and then the batch's own.
void InferBatchNorm(const BatchNormSettings& settings, const Inputs& inputs, size_t declared_outputs,
                    OutputFacts& outputs);

void RunBatchNorm(const Context& context, const BatchNormSettings& settings, const Inputs& inputs,
                  Outputs& outputs);

}  // namespace opweave::ops
