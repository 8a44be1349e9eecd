#include "opweave/ops/shape/constant_of_shape.h"

#include "opweave/ops/common/fill.h"

namespace opweave::ops {

void ConstantOfShapeOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const int32_t type = inputs.Has(kValue) ? inputs[kValue].element_type : kFloat32;
  if (!inputs.CanRead(kShape)) return outputs.SetRank(kOutput, type, ListLength(inputs, kShape));
  const FixedShape shape = IntegerList(inputs, kShape).AsShape();
  if (inputs.Has(kValue)) RequireOneElement(inputs, kValue);
  CheckedElementCount(shape.view());
  outputs.Set(kOutput, type, shape.view());
}

void ConstantOfShapeOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                            Outputs& outputs) {
  const TensorView target = outputs.Make(kOutput);
  inputs.Has(kValue) ? FillWith(context, target, inputs[kValue].data)
                     : Clear(target, context.TeamFor(target));
}

}  // namespace opweave::ops
