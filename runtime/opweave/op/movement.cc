#include "opweave/op/movement.h"

#include <optional>

#include "opweave/base/error.h"

namespace opweave::ops {
namespace {

/// A short list of int64; nothing if its elements are not known yet.
std::optional<FixedShape> ReadShortList(const Inputs& inputs, size_t input, const char* name) {
  const TensorView& list = inputs[input];
  if (list.rank != 1 || list.dims[0] > static_cast<int64_t>(kMaxRank)) {
    Fail(name, " must be a list of at most ", kMaxRank, " numbers, not a tensor of shape ",
         DimsText(list.shape()));
  }
  if (!inputs.CanRead(input)) return std::nullopt;
  FixedShape values;
  values.Append(Dims(list.as<int64_t>(), list.dims[0]));
  return values;
}

}  // namespace

void InferScatteredZeros(const Inputs& inputs, OutputFacts& outputs) {
  const int32_t type = inputs[2].element_type;
  const std::optional<FixedShape> listed = ReadShortList(inputs, 0, "shape");
  if (!listed) return outputs.SetRank(0, type, inputs[0].dims[0]);
  const Dims shape = listed->view();
  const Dims indices = inputs[1].shape();
  if (indices.empty() || indices.back() > std::ssize(shape)) {
    Fail("indices ", DimsText(indices), " must have a last axis no longer than the rank of shape ",
         ShapeText(shape));
  }
  if (IsKnown(indices.back())) {
    const Dims rows = indices.first(indices.size() - 1);
    const Dims slice = shape.subspan(indices.back());
    const Dims updates = inputs[2].shape();
    if (updates.size() != rows.size() + slice.size() || !MayEqual(updates.first(rows.size()), rows) ||
        !MayEqual(updates.last(slice.size()), slice)) {
      Shape expected(rows.begin(), rows.end());
      expected.insert(expected.end(), slice.begin(), slice.end());
      Fail("updates must have shape ", DimsText(expected), " for indices ", DimsText(indices), " into shape ",
           ShapeText(shape), ", not ", DimsText(updates));
    }
  }
  CheckedElementCount(shape);
  outputs.Set(0, type, shape);
}

void InferTransposedMatrix(const Inputs& inputs, int32_t output_type, OutputFacts& outputs) {
  if (inputs[0].rank != 2) Fail("x must be a matrix, but has shape ", DimsText(inputs[0].shape()));
  const int64_t swapped[] = {inputs[0].dims[1], inputs[0].dims[0]};
  outputs.Set(0, output_type, swapped);
}

void InferTriangles(const Inputs& inputs, OutputFacts& outputs) {
  const std::optional<FixedShape> shape = ReadShortList(inputs, 0, "shape");
  if (shape && shape->rank != 2) Fail("shape must hold 2 numbers, not ", ShapeText(shape->view()));
  if (!MayEqual(CountOf(inputs[1].shape()), 3)) {
    Fail("values must hold 3 numbers (lower, diagonal, upper), but has shape ", DimsText(inputs[1].shape()));
  }
  if (!shape) return outputs.SetRank(0, inputs[1].element_type, 2);
  CheckedElementCount(shape->view());
  outputs.Set(0, inputs[1].element_type, shape->view());
}

ScatterLayout::ScatterLayout(Dims indices, Dims output)
    : updates(ElementCount(indices.first(indices.size() - 1))),
      depth(indices.back()),
      slices(ElementCount(output.first(depth))),
      slice_length(ElementCount(output.subspan(depth))) {}

}  // namespace opweave::ops
