#include "opweave/ops/shape/squeeze.h"

namespace opweave::ops {

void SqueezeOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const Dims dims = inputs[kData].shape();
  if (!inputs.CanRead(kAxes)) return;
  const IntegerList listed(inputs, kAxes);
  if (listed.size() == 0 && !IsKnown(dims)) return;
  const uint64_t axes = AxisSet(listed, dims.size());
  FixedShape shape;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (Contains(axes, axis) && !MayEqual(dims[axis], 1))
      Fail("cannot squeeze axis ", axis, " of ", DimsText(dims), ", whose length is not 1");
    if (listed.size() > 0 ? !Contains(axes, axis) : dims[axis] != 1) shape.Append(dims[axis]);
  }
  outputs.Set(kSqueezed, inputs[kData].element_type, shape.view());
}

void SqueezeOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                    Outputs& outputs) {
  outputs.Share(kSqueezed, kData);
}

}  // namespace opweave::ops
