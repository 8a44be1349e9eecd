#include "opweave/ops/pooling/average_pool.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {

void AveragePoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kX].element_type, PoolGeometry(attributes, inputs).OutputShape().view());
}

void AveragePoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                        Outputs& outputs) {
  Pool(context, attributes.count_include_pad ? routines::Pooling::kPaddedMean : routines::Pooling::kMean,
       PoolGeometry(attributes, inputs), inputs[kX], outputs.Make(kY));
}

}  // namespace opweave::ops
