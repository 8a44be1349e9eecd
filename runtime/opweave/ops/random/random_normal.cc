#include "opweave/ops/random/random_normal.h"

#include "opweave/ops/common/draws.h"
#include "opweave/routines/random.h"

namespace opweave::ops {

void RandomNormalOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferDraws(inputs, kShape, attributes.dtype, outputs);
}

void RandomNormalOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  const uint64_t key = RandomKey(inputs, kSeed);
  routines::FillNormal(context, key, attributes.mean, attributes.scale, outputs.Make(kOutput));
}

}  // namespace opweave::ops
