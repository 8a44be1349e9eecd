#include "opweave/ops/image/resize_10.h"

#include "opweave/ops/common/resizing.h"

namespace opweave::ops {

void Resize10Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  AsymmetricResizing(attributes, inputs).SetScales(kScales).Describe(outputs);
}

void Resize10Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                     Outputs& outputs) {
  AsymmetricResizing(attributes, inputs).SetScales(kScales).Run(context, outputs);
}

}  // namespace opweave::ops
