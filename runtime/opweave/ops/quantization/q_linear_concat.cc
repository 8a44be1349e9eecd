#include "opweave/ops/quantization/q_linear_concat.h"

#include "opweave/op/joining.h"
#include "opweave/ops/common/scales.h"

namespace opweave::ops {

void QLinearConcatOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (inputs.size() % 3 != kInputs)
    Fail("after the first two, the inputs must come in threes, but there are ", inputs.size());
  RequireScalars(inputs, {kYScale, kYZeroPoint});
  std::vector<TensorView> parts;
  for (size_t input = kInputs; input < inputs.size(); input += 3) {
    RequireZeroOf(inputs, input, kYZeroPoint);
    RequireZeroOf(inputs, input, input + 2);
    RequireScalars(inputs, {input + 1, input + 2});
    parts.push_back(inputs[input]);
  }
  outputs.Set(kY, inputs[kYZeroPoint].element_type,
              JoinedShape(parts, NormalAxis(attributes.axis, parts[0].rank), false).view());
}

void QLinearConcatOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                          Outputs& outputs) {
  const auto scale_of = [&](size_t scale) {
    return std::pair(ReadReal(inputs, scale), routines::ByteAt(inputs[scale + 1]));
  };
  std::vector<TensorView> parts;
  std::vector<Tensor> rescaled;
  for (size_t input = kInputs; input < inputs.size(); input += 3) {
    parts.push_back(inputs[input]);
    if (scale_of(input + 1) == scale_of(kYScale)) continue;
    Tensor wide = context.NewTensor(kFloat32, inputs[input].shape());
    parts.back() = rescaled.emplace_back(context.NewTensor(inputs[input].element_type, wide.shape())).view();
    routines::Dequantize(context, inputs[input], {inputs[input + 1], inputs[input + 2]}, wide.view());
    routines::Quantize(context, wide.view(), {inputs[kYScale], inputs[kYZeroPoint]}, parts.back());
    wide.Release();
  }
  outputs.Join(kY, parts, NormalAxis(attributes.axis, parts[0].rank));
}

}  // namespace opweave::ops
