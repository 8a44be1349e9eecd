#include "opweave/ops/signal/dft.h"

#include "opweave/ops/common/dft.h"

namespace opweave::ops {
namespace {

DftOptions OptionsOfDft(const DftOp::Attributes& attributes, const Inputs& inputs) {
  const int64_t axis = inputs.Has(DftOp::kAxis) ? ReadInteger(inputs, DftOp::kAxis) : -2;
  return {.axis = axis, .inverse = attributes.inverse, .onesided = attributes.onesided};
}

}  // namespace

void DftOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (!inputs.CanRead(kAxis))
    return outputs.SetRank(kOutput, inputs[kInput].element_type, inputs[kInput].rank);
  InferDft(OptionsOfDft(attributes, inputs), inputs, outputs);
}

void DftOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                Outputs& outputs) {
  RunDft(context, OptionsOfDft(attributes, inputs), inputs, outputs);
}

}  // namespace opweave::ops
