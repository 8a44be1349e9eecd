#include "opweave/ops/shape/dropout_7.h"

#include "opweave/ops/common/fill.h"

namespace opweave::ops {

void Dropout7Op::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kOutput, inputs[kData].element_type, inputs[kData].shape());
  outputs.Set(kMask, inputs[kData].element_type, inputs[kData].shape());
}

void Dropout7Op::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                     Outputs& outputs) {
  if (outputs.Wants(kMask)) FillWithOnes(context, outputs.Make(kMask));
  outputs.Share(kOutput, kData);
}

}  // namespace opweave::ops
