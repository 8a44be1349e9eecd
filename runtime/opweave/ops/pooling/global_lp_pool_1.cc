#include "opweave/ops/pooling/global_lp_pool_1.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {

void GlobalLpPool1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckNormOrder(attributes.p);
  InferGlobalPool(inputs, attributes.channels_last, outputs);
}

void GlobalLpPool1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                          Outputs& outputs) {
  PoolNormsGlobally(context, attributes.p, inputs, attributes.channels_last, outputs.Make(kY));
}

}  // namespace opweave::ops
