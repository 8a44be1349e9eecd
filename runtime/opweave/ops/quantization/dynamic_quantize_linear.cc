#include "opweave/ops/quantization/dynamic_quantize_linear.h"

#include "opweave/routines/quantized/linear.h"

namespace opweave::ops {

void DynamicQuantizeLinearOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                    OutputFacts& outputs) {
  outputs.Set(kY, kUint8, inputs[kX].shape());
  outputs.Set(kYScale, kFloat32, {});
  outputs.Set(kYZeroPoint, kUint8, {});
}

void DynamicQuantizeLinearOp::Run(const Context& context, const Attributes& /*attributes*/,
                                  const Inputs& inputs, Outputs& outputs) {
  routines::DynamicScale found(context, inputs[kX]);
  routines::Quantize(context, inputs[kX], found.AsScales(), outputs.Make(kY));
  *outputs.Make(kYScale).as<float>() = found.scale;
  *outputs.Make(kYZeroPoint).as<uint8_t>() = found.zero;
}

}  // namespace opweave::ops
