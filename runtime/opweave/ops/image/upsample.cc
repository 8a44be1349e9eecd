#include "opweave/ops/image/upsample.h"

#include "opweave/ops/common/resizing.h"

namespace opweave::ops {

void UpsampleOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  AsymmetricResizing(attributes, inputs).SetScales(kScales).Describe(outputs);
}

void UpsampleOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                     Outputs& outputs) {
  AsymmetricResizing(attributes, inputs).SetScales(kScales).Run(context, outputs);
}

}  // namespace opweave::ops
