#include "opweave/ops/shape/eye_like.h"

#include <algorithm>

#include "opweave/ops/common/fill.h"

namespace opweave::ops {

void EyeLikeOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims shape = inputs[kInput].shape();
  if (shape.size() != 2) Fail("the input must be a matrix, but has shape ", DimsText(shape));
  if (attributes.dtype == kString) Fail("dtype cannot be string");
  outputs.Set(kOutput, attributes.dtype != kUndefinedType ? attributes.dtype : inputs[kInput].element_type,
              shape);
}

void EyeLikeOp::Run(const Context& context, const Attributes& attributes, const Inputs& /*inputs*/,
                    Outputs& outputs) {
  const TensorView target = outputs.Make(kOutput);
  const Dims shape = target.shape();
  const int64_t k = attributes.k;
  Clear(target, context.TeamFor(target));
  if (k <= -shape[0] || k >= shape[1] || target.size() == 0) return;
  const int64_t length = k >= 0 ? std::min(shape[0], shape[1] - k) : std::min(shape[0] + k, shape[1]);
  const int64_t stride = shape[1] + 1;
  std::byte* first = target.bytes() + (k >= 0 ? k : -k * shape[1]) * ElementSize(target.element_type);
  FillWithOnes(context, {first, &length, &stride, 1, target.element_type, Device::kCpu});
}

}  // namespace opweave::ops
