#include "opweave/ops/signal/hamming_window.h"

#include <cmath>
#include <numbers>

#include "opweave/ops/common/signal_weights.h"

namespace opweave::ops {

void HammingWindowOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferCosineWindow(attributes.output_datatype, attributes.periodic, inputs, outputs);
}

void HammingWindowOp::Run(const Context& context, const Attributes& attributes, const Inputs& /*inputs*/,
                          Outputs& outputs) {
  const TensorView target = outputs.Make(kOutput);
  const int64_t period = attributes.periodic ? target.size() : target.size() - 1;
  // ONNX defines this version in float32, in this order, whatever the output's type.
  const float increment = 2 * std::numbers::pi_v<float> / static_cast<float>(period);
  FillWithWeights(context, target, [&](int64_t index) {
    return attributes.alpha - attributes.beta * std::cos(static_cast<float>(index) * increment);
  });
}

}  // namespace opweave::ops
