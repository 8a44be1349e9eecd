#include "opweave/ops/random/multinomial.h"

#include <algorithm>

#include "opweave/ops/common/draws.h"
#include "opweave/routines/random.h"

namespace opweave::ops {

void MultinomialOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims shape = inputs[kInput].shape();
  if (shape.size() != 2) Fail("the input must be [batch,classes], but has shape ", DimsText(shape));
  if (attributes.dtype != kInt32 && attributes.dtype != kInt64)
    Fail("dtype must be int32 or int64, not ", ElementTypeName(attributes.dtype));
  if (attributes.sample_size < 0) Fail("sample_size cannot be negative, but is ", attributes.sample_size);
  if (shape[0] > 0 && attributes.sample_size > 0) {
    if (shape[1] == 0) Fail("there is no class to draw from an input of shape ", DimsText(shape));
    if (attributes.dtype == kInt32 && shape[1] > INT32_MAX)
      Fail("int32 cannot number ", shape[1], " classes");
  }
  outputs.Set(kOutput, attributes.dtype, FixedShape().Append(shape[0]).Append(attributes.sample_size).view());
}

void MultinomialOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                        Outputs& outputs) {
  const Tensor classes = context.NewTensor(kInt64, outputs.ShapeOf(kOutput));
  if (classes.size() > 0)
    routines::FillMultinomial(context, RandomKey(inputs, kSeed), inputs[kInput], classes.view());
  const TensorView target = outputs.Make(kOutput);
  const std::span<const int64_t> drawn = classes.values<int64_t>();
  if (attributes.dtype == kInt64) {
    std::ranges::copy(drawn, target.as<int64_t>());
  } else {
    std::ranges::transform(drawn, target.as<int32_t>(),
                           [](int64_t index) { return static_cast<int32_t>(index); });
  }
}

}  // namespace opweave::ops
