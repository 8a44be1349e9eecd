#include "opweave/ops/random/random_normal_like.h"

#include "opweave/ops/common/draws.h"
#include "opweave/routines/random.h"

namespace opweave::ops {

void RandomNormalLikeOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferDrawsLike(inputs[kInput], attributes.dtype, outputs);
}

void RandomNormalLikeOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                             Outputs& outputs) {
  const uint64_t key = RandomKey(inputs, kSeed);
  routines::FillNormal(context, key, attributes.mean, attributes.scale, outputs.Make(kOutput));
}

}  // namespace opweave::ops
