#include "opweave/ops/signal/hann_window.h"

#include "opweave/ops/common/signal_weights.h"

namespace opweave::ops {

void HannWindowOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferCosineWindow(attributes.output_datatype, attributes.periodic, inputs, outputs);
}

void HannWindowOp::Run(const Context& context, const Attributes& attributes, const Inputs& /*inputs*/,
                       Outputs& outputs) {
  FillCosineWindow(context, {0.5, 0.5, 0, attributes.periodic}, outputs.Make(kOutput));
}

}  // namespace opweave::ops
