#include "opweave/ops/pooling/global_max_pool.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {

void GlobalMaxPoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferGlobalPool(inputs, attributes.channels_last, outputs);
}

void GlobalMaxPoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                          Outputs& outputs) {
  PoolGlobally(context, routines::Pooling::kMax, inputs, attributes.channels_last, outputs.Make(kY));
}

}  // namespace opweave::ops
