#include "opweave/ops/pooling/lp_pool.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {

void LpPoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckNormOrder(static_cast<double>(attributes.p));
  outputs.Set(kY, inputs[kX].element_type, PoolGeometry(attributes, inputs).OutputShape().view());
}

void LpPoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  PoolNorms(context, static_cast<double>(attributes.p), PoolGeometry(attributes, inputs), inputs[kX],
            outputs.Make(kY));
}

}  // namespace opweave::ops
