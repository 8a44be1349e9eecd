#include "opweave/ops/signal/dft_17.h"

#include "opweave/ops/common/dft.h"

namespace opweave::ops {

void Dft17Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferDft({attributes.axis, attributes.inverse, attributes.onesided}, inputs, outputs);
}

void Dft17Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                  Outputs& outputs) {
  RunDft(context, {attributes.axis, attributes.inverse, attributes.onesided}, inputs, outputs);
}

}  // namespace opweave::ops
