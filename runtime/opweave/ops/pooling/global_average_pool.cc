#include "opweave/ops/pooling/global_average_pool.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {

void GlobalAveragePoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferGlobalPool(inputs, attributes.channels_last, outputs);
}

void GlobalAveragePoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                              Outputs& outputs) {
  PoolGlobally(context, routines::Pooling::kMean, inputs, attributes.channels_last, outputs.Make(kY));
}

}  // namespace opweave::ops
