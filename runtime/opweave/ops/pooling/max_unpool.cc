#include "opweave/ops/pooling/max_unpool.h"

#include "opweave/ops/common/pools.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {
namespace {

/// The smallest shape that pools to that of the image.
FixedShape UnpooledShape(const MaxUnpoolOp::Attributes& attributes, const ImageShape& image) {
  const size_t rank = image.spatial.size();
  FixedShape lengths;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!IsKnown(image.spatial[axis])) {
      lengths.Append(kUnknown);
      continue;
    }
    const int64_t stride = attributes.strides.empty() ? 1 : attributes.strides[axis];
    const int64_t padding =
        attributes.pads.empty() ? 0 : attributes.pads[axis] + attributes.pads[rank + axis];
    int64_t length = 0;
    if (__builtin_mul_overflow(image.spatial[axis] - 1, stride, &length) ||
        __builtin_add_overflow(length, attributes.kernel_shape[axis] - padding, &length) || length < 0)
      Fail("no length along spatial axis ", axis, " pools to ", image.spatial[axis], " with a kernel of ",
           attributes.kernel_shape[axis], ", a stride of ", stride, " and pads of ", padding, " in all");
    lengths.Append(length);
  }
  return image.With(image.channels, lengths.view());
}

}  // namespace

void MaxUnpoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& x = inputs[kX];
  const ImageShape image(inputs, kX, false);
  if (!MayEqual(x.shape(), inputs[kIndices].shape()))
    Fail("indices ", DimsText(inputs[kIndices].shape()), " must have the shape of x, ", DimsText(x.shape()));
  CheckWindowLists(
      {.kernel = attributes.kernel_shape, .strides = attributes.strides, .pads = attributes.pads},
      image.spatial);
  CheckKernelShape(attributes.kernel_shape);
  if (!inputs.Has(kOutputShape))
    return outputs.Set(kOutput, x.element_type, UnpooledShape(attributes, image).view());
  if (const int64_t length = ListLength(inputs, kOutputShape); !MayEqual(length, x.rank))
    Fail("output_shape must have ", x.rank, " values, as x ", DimsText(x.shape()), " has axes, but has ",
         length);
  if (!inputs.CanRead(kOutputShape)) return outputs.SetRank(kOutput, x.element_type, x.rank);
  const FixedShape shape = IntegerList(inputs, kOutputShape).AsShape();
  CheckedElementCount(shape.view());
  outputs.Set(kOutput, x.element_type, shape.view());
}

void MaxUnpoolOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                      Outputs& outputs) {
  const TensorView& x = inputs[kX];
  const int64_t* indices = inputs[kIndices].as<int64_t>();
  const int64_t size = CheckedElementCount(outputs.ShapeOf(kOutput));
  for (const int64_t index : std::span(indices, x.size())) {
    if (index < 0 || index >= size)
      Fail("index ", index, " is out of range for an output of shape ", ShapeText(outputs.ShapeOf(kOutput)));
  }
  const TensorView output = outputs.Make(kOutput);
  Clear(output, context.TeamFor(output));
  // On one thread, so that the last of equal indices wins.
  VisitWidth(ElementSize(x.element_type), [&]<class Word>(std::type_identity<Word>) {
    routines::ForPieces(context, {}, x.size(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t at = begin; at < end; ++at) output.as<Word>()[indices[at]] = x.as<Word>()[at];
    });
  });
}

}  // namespace opweave::ops
