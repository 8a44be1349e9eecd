#include "opweave/ops/shape/one_hot.h"

#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/fill.h"

namespace opweave::ops {

void OneHotOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims indices = inputs[kIndices].shape();
  const TensorView& values = inputs[kValues];
  const size_t axis = NormalAxis(attributes.axis, indices.size() + 1);
  const int64_t depth = inputs.CanRead(kDepth) ? ReadInteger(inputs, kDepth) : kUnknown;
  if (depth < 0 && inputs.CanRead(kDepth)) Fail("depth is negative: ", depth);
  if (!MayEqual(CountOf(values.shape()), 2))
    Fail("values must hold the off and the on value, but has shape ", DimsText(values.shape()));
  FixedShape shape;
  shape.Append(indices.first(axis)).Append(depth).Append(indices.subspan(axis));
  outputs.Set(kOutput, values.element_type, shape.view());
}

void OneHotOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  const TensorView& indices = inputs[kIndices];
  const TensorView& values = inputs[kValues];
  const TensorView target = outputs.Make(kOutput);
  FillWith(context, target, values.data);

  const AroundAxis around(target.shape(), NormalAxis(attributes.axis, target.rank));
  const int64_t depth = around.length;
  const int64_t inner = around.inner;
  const auto width = static_cast<int64_t>(ElementSize(values.element_type));
  VisitNumberType(indices.element_type, [&]<class T>(std::type_identity<T>) {
    for (int64_t at = 0; at < indices.size(); ++at) {
      // ONNX leaves the row of an index that is out of range all off.
      const double index = std::trunc(scalar::Convert<double>(indices.as<T>()[at]));
      if (!(index >= -static_cast<double>(depth) && index < static_cast<double>(depth))) continue;
      const int64_t position = static_cast<int64_t>(index) + (index < 0 ? depth : 0);
      StridedCopy(values.bytes() + width,
                  target.bytes() + ((at / inner * depth + position) * inner + at % inner) * width, width, {});
    }
  });
}

}  // namespace opweave::ops
