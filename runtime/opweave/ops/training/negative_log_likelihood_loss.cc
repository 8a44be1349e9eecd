#include "opweave/ops/training/negative_log_likelihood_loss.h"

#include "opweave/ops/common/losses.h"
#include "opweave/ops/common/numbers.h"

namespace opweave::ops {

void NegativeLogLikelihoodLossOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                        OutputFacts& outputs) {
  InferLoss(LossOptions::From(attributes), inputs, outputs);
}

void NegativeLogLikelihoodLossOp::Run(const Context& context, const Attributes& attributes,
                                      const Inputs& inputs, Outputs& outputs) {
  const Targets targets(LossOptions::From(attributes), inputs);
  const AroundAxis layout(inputs[kInput].shape(), 1);
  const auto picked = context.Scratch<double>(targets.count());
  VisitFloatType(inputs[kInput].element_type, [&]<class T>(std::type_identity<T>) {
    const T* scores = inputs[kInput].as<T>();
    for (int64_t at = 0; at < targets.count(); scores += layout.length * layout.inner) {
      for (int64_t place = 0; place < layout.inner; ++place, ++at) {
        if (!targets.IsIgnored(at))
          picked[at] = scalar::Widened(scores[targets.ClassOf(at) * layout.inner + place]);
      }
    }
  });
  targets.MakeLoss(picked.data(), outputs);
}

}  // namespace opweave::ops
