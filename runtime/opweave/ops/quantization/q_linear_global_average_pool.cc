#include "opweave/ops/quantization/q_linear_global_average_pool.h"

#include "opweave/ops/common/channels.h"
#include "opweave/ops/common/pools.h"
#include "opweave/ops/common/scales.h"
#include "opweave/routines/channel_statistics.h"

namespace opweave::ops {

void QLinearGlobalAveragePoolOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                       OutputFacts& outputs) {
  RequireScalars(inputs, {kXScale, kXZeroPoint, kYScale, kYZeroPoint});
  InferGlobalPool(inputs, attributes.channels_last, outputs);
}

void QLinearGlobalAveragePoolOp::Run(const Context& context, const Attributes& attributes,
                                     const Inputs& inputs, Outputs& outputs) {
  ComputeDequantized(context, inputs, outputs.Make(kY), [&](const TensorView& x, const TensorView& y) {
    routines::RunGlobalPool(context, routines::Pooling::kMean, ChannelsOf(inputs, attributes.channels_last),
                            x, y);
  });
}

}  // namespace opweave::ops
