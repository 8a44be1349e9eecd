#include "opweave/ops/indexing/arg_max.h"

#include "opweave/ops/common/extremes.h"

namespace opweave::ops {

void ArgMaxOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferExtremes(inputs[kData], attributes.axis, attributes.keepdims, outputs);
}

void ArgMaxOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  FindExtremes(context, inputs[kData], attributes.axis, /*least=*/false, attributes.select_last_index,
               outputs.Make(kReduced));
}

}  // namespace opweave::ops
