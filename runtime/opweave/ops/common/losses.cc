#include "opweave/ops/common/losses.h"

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/shapes.h"

namespace opweave::ops {

void InferLoss(const LossOptions& options, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& scores = inputs[0];
  if (scores.rank < 2)
    Fail(inputs.NameOf(0), " must have rank 2 or more, but has shape ", DimsText(scores.shape()));
  FixedShape places;
  places.Append(scores.dims[0]).Append(scores.shape().subspan(2));
  if (!MayEqual(inputs[1].shape(), places.view()))
    Fail(inputs.NameOf(1), " must have shape ", DimsText(places.view()), ", not ",
         DimsText(inputs[1].shape()));
  ExpectShape(inputs, 2, "classes", {scores.dims[1]});
  outputs.Set(0, scores.element_type,
              options.reduction == LossOptions::Reduction::kNone ? places.view() : Dims());
}

Targets::Targets(const LossOptions& options, const Inputs& inputs)
    : options_(options), classes_(NumbersOf<int64_t>(inputs[1])) {
  for (int64_t at = 0; at < count(); ++at) {
    if (!IsIgnored(at) && (classes_[at] < 0 || classes_[at] >= inputs[0].dims[1]))
      Fail(inputs.NameOf(1), " has ", classes_[at], ", which is not one of the ", inputs[0].dims[1],
           " classes");
  }
  if (inputs.Has(2)) weights_ = NumbersOf<double>(inputs[2]);
}

void Targets::MakeLoss(double* picked, Outputs& outputs) const {
  double total = 0;
  double total_weight = 0;
  for (int64_t at = 0; at < count(); ++at) {
    const double weight = IsIgnored(at) ? 0 : (weights_.empty() ? 1 : weights_[classes_[at]]);
    picked[at] = IsIgnored(at) ? 0 : -picked[at] * weight;
    total += picked[at];
    total_weight += weight;
  }
  if (options_.reduction == LossOptions::Reduction::kNone)
    return WriteFloats(picked, count(), outputs.Make(0), 0);
  if (options_.reduction == LossOptions::Reduction::kMean) total /= total_weight;
  WriteFloats(&total, 1, outputs.Make(0), 0);
}

}  // namespace opweave::ops
