#include "opweave/ops/quantization/q_linear_softmax.h"

#include <cmath>

#include "opweave/ops/common/scales.h"

namespace opweave::ops {

void QLinearSoftmaxOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  RequireScalars(inputs, {kXScale, kXZeroPoint, kYScale, kYZeroPoint});
  NormalAxis(attributes.axis, inputs[kX].rank);
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void QLinearSoftmaxOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                           Outputs& outputs) {
  const TensorView& x = inputs[kX];
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  AroundAxis around(x.shape(), NormalAxis(attributes.axis, x.rank));
  if (attributes.opset < 13) around.length *= std::exchange(around.inner, 1);
  // With these bits flipped, a greater byte stands for a greater number.
  const double scale = ReadReal(inputs, kXScale);
  const int flip = (x.element_type == kInt8 ? 0x80 : 0) ^ (scale < 0 ? 0xFF : 0);
  std::array<float, 256> below_peak;
  for (int distance = 0; distance < 256; ++distance)
    below_peak[distance] = static_cast<float>(std::exp(-std::abs(scale) * distance));
  Tensor shares = context.NewTensor(kFloat32, x.shape());
  context.TeamFor(shares.view()).ForRanges(around.outer * around.inner, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t first = row / around.inner * around.length * around.inner + row % around.inner;
      const int64_t last = first + around.length * around.inner;
      int peak = 0;
      double total = 0;
      for (int64_t at = first; at < last; at += around.inner)
        peak = std::max(peak, x.as<uint8_t>()[at] ^ flip);
      for (int64_t at = first; at < last; at += around.inner)
        total += below_peak[peak - (x.as<uint8_t>()[at] ^ flip)];
      const auto inverse = static_cast<float>(1 / total);
      for (int64_t at = first; at < last; at += around.inner)
        shares.view().as<float>()[at] = below_peak[peak - (x.as<uint8_t>()[at] ^ flip)] * inverse;
    }
  });
  routines::Quantize(context, shares.view(), {inputs[kYScale], inputs[kYZeroPoint]}, y);
  shares.Release();
}

}  // namespace opweave::ops
