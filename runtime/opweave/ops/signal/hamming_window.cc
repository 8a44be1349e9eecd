#include "opweave/ops/signal/hamming_window.h"

#include "opweave/ops/common/signal_weights.h"

namespace opweave::ops {

void HammingWindowOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferCosineWindow(attributes.output_datatype, attributes.periodic, inputs, outputs);
}

void HammingWindowOp::Run(const Context& context, const Attributes& attributes, const Inputs& /*inputs*/,
                          Outputs& outputs) {
  FillCosineWindow(context, {attributes.alpha, attributes.beta, 0, attributes.periodic},
                   outputs.Make(kOutput));
}

}  // namespace opweave::ops
