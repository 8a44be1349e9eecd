#include "opweave/ops/quantization/q_linear_average_pool.h"

#include "opweave/ops/common/pools.h"
#include "opweave/ops/common/scales.h"

namespace opweave::ops {

void QLinearAveragePoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  RequireScalars(inputs, {kXScale, kXZeroPoint, kYScale, kYZeroPoint});
  outputs.Set(kY, inputs[kX].element_type, PoolGeometry(attributes, inputs).OutputShape().view());
}

void QLinearAveragePoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                               Outputs& outputs) {
  ComputeDequantized(context, inputs, outputs.Make(kY), [&](const TensorView& x, const TensorView& y) {
    Pool(context, attributes.count_include_pad ? routines::Pooling::kPaddedMean : routines::Pooling::kMean,
         PoolGeometry(attributes, inputs), x, y);
  });
}

}  // namespace opweave::ops
