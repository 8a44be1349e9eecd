#include "opweave/ops/attention/flex_attention.h"

#include "opweave/routines/attention/driver.h"
#include "opweave/routines/attention/shapes.h"

namespace opweave::ops {

void FlexAttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kQ].element_type,
              routines::InferAttention(inputs[kQ].shape(), inputs[kK].shape(), inputs[kV].shape(),
                                       attributes.softmax_precision));
}

void FlexAttentionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                          Outputs& outputs) {
  routines::AttentionProblem problem{Window(inputs[kQ]), Window(inputs[kK]),
                                     Window(inputs[kV]), Window(outputs.Make(kY)),
                                     attributes.scale,   attributes.softmax_precision};
  problem.score_mod = attributes.score_mod;
  problem.prob_mod = attributes.prob_mod;
  routines::RunAttention(context, problem);
}

}  // namespace opweave::ops
