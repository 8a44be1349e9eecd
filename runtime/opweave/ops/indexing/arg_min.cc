#include "opweave/ops/indexing/arg_min.h"

#include "opweave/ops/common/extremes.h"

namespace opweave::ops {

void ArgMinOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferExtremes(inputs[kData], attributes.axis, attributes.keepdims, outputs);
}

void ArgMinOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  FindExtremes(context, inputs[kData], attributes.axis, /*least=*/true, attributes.select_last_index,
               outputs.Make(kReduced));
}

}  // namespace opweave::ops
