// What the two losses share. Their inputs are [batch, classes, ...] scores, [batch, ...] targets, and a
// weight for each class.
#pragma once

#include <vector>

#include "opweave/op/contract.h"

namespace opweave::ops {

struct LossOptions {
  enum class Reduction { kNone, kSum, kMean };

  template <class Attributes>
  static LossOptions From(const Attributes& attributes) {
    using Choice = decltype(attributes.reduction);
    LossOptions options{Reduction::kNone, attributes.ignore_index};
    if (attributes.reduction == Choice::kSum) options.reduction = Reduction::kSum;
    if (attributes.reduction == Choice::kMean) options.reduction = Reduction::kMean;
    return options;
  }

  Reduction reduction;
  int64_t ignore_index;
};

/// Describes the first output.
void InferLoss(const LossOptions& options, const Inputs& inputs, OutputFacts& outputs);

class Targets {
 public:
  /// Throws for a target that is no class.
  Targets(const LossOptions& options, const Inputs& inputs);

  int64_t count() const { return std::ssize(classes_); }
  bool IsIgnored(int64_t at) const { return classes_[at] == options_.ignore_index; }
  int64_t ClassOf(int64_t at) const { return classes_[at]; }

  /// Makes the first output from the logarithm of each target's probability, which it overwrites.
  void MakeLoss(double* picked, Outputs& outputs) const;

 private:
  LossOptions options_;
  std::vector<int64_t> classes_;
  std::vector<double> weights_;  ///< Empty if they are all 1.
};

}  // namespace opweave::ops
