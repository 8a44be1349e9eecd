#include "opweave/ops/signal/blackman_window.h"

#include "opweave/ops/common/signal_weights.h"

namespace opweave::ops {

void BlackmanWindowOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferCosineWindow(attributes.output_datatype, attributes.periodic, inputs, outputs);
}

void BlackmanWindowOp::Run(const Context& context, const Attributes& attributes, const Inputs& /*inputs*/,
                           Outputs& outputs) {
  FillCosineWindow(context, {0.42, 0.5, 0.08, attributes.periodic}, outputs.Make(kOutput));
}

}  // namespace opweave::ops
