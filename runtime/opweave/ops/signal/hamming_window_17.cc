#include "opweave/ops/signal/hamming_window_17.h"

#include "opweave/ops/common/signal_weights.h"

namespace opweave::ops {

void HammingWindow17Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferCosineWindow(attributes.output_datatype, attributes.periodic, inputs, outputs);
}

void HammingWindow17Op::Run(const Context& context, const Attributes& attributes, const Inputs& /*inputs*/,
                            Outputs& outputs) {
  FillCosineWindow(context, {25.0 / 46, 21.0 / 46, 0, attributes.periodic}, outputs.Make(kOutput));
}

}  // namespace opweave::ops
