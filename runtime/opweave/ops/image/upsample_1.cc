#include "opweave/ops/image/upsample_1.h"

#include "opweave/ops/common/resizing.h"

namespace opweave::ops {
namespace {

Resizing ReadUpsampling(const Upsample1Op::Attributes& attributes, const Inputs& inputs) {
  constexpr int64_t kAxes[] = {2, 3};
  const TensorView& x = inputs[Upsample1Op::kX];
  if (x.rank != 4) Fail("x must have rank 4, but has shape ", DimsText(x.shape()));
  const float scales[] = {attributes.height_scale, attributes.width_scale};
  return AsymmetricResizing(attributes, inputs, kAxes).SetScales(scales);
}

}  // namespace

void Upsample1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ReadUpsampling(attributes, inputs).Describe(outputs);
}

void Upsample1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                      Outputs& outputs) {
  ReadUpsampling(attributes, inputs).Run(context, outputs);
}

}  // namespace opweave::ops
