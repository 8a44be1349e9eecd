#include "opweave/ops/text/string_concat.h"

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/tokens.h"

namespace opweave::ops {

void StringConcatOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  FixedShape shape;
  if (!BroadcastDims(shape.Append(inputs[kX].shape()), inputs[kY].shape()))
    Fail("cannot broadcast x ", DimsText(inputs[kX].shape()), " with y ", DimsText(inputs[kY].shape()));
  outputs.Set(kZ, kString, shape.view());
}

void StringConcatOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                         Outputs& outputs) {
  const Tensor tails = context.CopyOf(Window(inputs[kY]).BroadcastTo(outputs.ShapeOf(kZ)).view());
  const TensorView z = outputs.Make(kZ);
  CopyView(Window(inputs[kX]).BroadcastTo(z.shape()).view(), z);
  ForEachString(context, tails.view(),
                [&](int64_t at, std::string_view tail) { z.as<std::string>()[at] += tail; });
}

}  // namespace opweave::ops
