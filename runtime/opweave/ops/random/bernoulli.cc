#include "opweave/ops/random/bernoulli.h"

#include "opweave/ops/common/draws.h"
#include "opweave/ops/common/fill.h"
#include "opweave/routines/random.h"

namespace opweave::ops {

void BernoulliOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (attributes.dtype == kString) Fail("dtype cannot be string");
  outputs.Set(kOutput, attributes.dtype != kUndefinedType ? attributes.dtype : inputs[kInput].element_type,
              inputs[kInput].shape());
}

void BernoulliOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                      Outputs& outputs) {
  const uint64_t key = RandomKey(inputs, kSeed);
  const TensorView target = outputs.Make(kOutput);
  const Tensor one = context.NewTensor(target.element_type, {});
  FillWithOnes(context, one.view());
  routines::FillBernoulli(context, key, inputs[kInput], one.data(), target);
}

}  // namespace opweave::ops
