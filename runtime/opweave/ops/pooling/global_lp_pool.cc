#include "opweave/ops/pooling/global_lp_pool.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {

void GlobalLpPoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckNormOrder(static_cast<double>(attributes.p));
  InferGlobalPool(inputs, attributes.channels_last, outputs);
}

void GlobalLpPoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  PoolNormsGlobally(context, static_cast<double>(attributes.p), inputs, attributes.channels_last,
                    outputs.Make(kY));
}

}  // namespace opweave::ops
