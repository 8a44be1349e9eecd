#include "opweave/ops/random/random_uniform_like.h"

#include "opweave/ops/common/draws.h"
#include "opweave/routines/random.h"

namespace opweave::ops {

void RandomUniformLikeOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckUniformRange(attributes.low, attributes.high);
  InferDrawsLike(inputs[kInput], attributes.dtype, outputs);
}

void RandomUniformLikeOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                              Outputs& outputs) {
  const uint64_t key = RandomKey(inputs, kSeed);
  routines::FillUniform(context, key, attributes.low, attributes.high, outputs.Make(kOutput));
}

}  // namespace opweave::ops
