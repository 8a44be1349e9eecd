#include "opweave/ops/pooling/lp_pool_1.h"

#include "opweave/ops/common/pools.h"

namespace opweave::ops {
namespace {

PoolGeometry FirstLpPoolGeometry(const LpPool1Op::Attributes& attributes, const Inputs& inputs) {
  return {{.kernel = attributes.kernel_shape,
           .strides = attributes.strides,
           .pads = attributes.pads,
           .auto_pad = static_cast<AutoPad>(attributes.auto_pad)},
          attributes.channels_last,
          inputs};
}

}  // namespace

void LpPool1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckNormOrder(attributes.p);
  outputs.Set(kY, inputs[kX].element_type, FirstLpPoolGeometry(attributes, inputs).OutputShape().view());
}

void LpPool1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  PoolNorms(context, attributes.p, FirstLpPoolGeometry(attributes, inputs), inputs[kX], outputs.Make(kY));
}

}  // namespace opweave::ops
