#include "opweave/templates/rules.h"

#include <cmath>
#include <random>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

using Views = std::span<const TensorView>;

/// Reads a short list of int64 from the host.
void ReadList(const TensorView& list, const char* name, FixedShape& values) {
  if (list.rank != 1 || list.dims[0] > static_cast<int64_t>(kMaxRank)) {
    Fail(name, " must be a list of at most ", kMaxRank, " numbers, not a tensor of shape ",
         ShapeText(list.shape()));
  }
  values.rank = list.dims[0];
  const int64_t stride = list.strides != nullptr ? list.strides[0] : 1;
  for (int64_t index = 0; index < list.dims[0]; ++index)
    values.dims[index] = static_cast<const int64_t*>(list.data)[index * stride];
}

Shape SquareFor(int64_t elements) {
  const auto side = std::max<int64_t>(static_cast<int64_t>(std::sqrt(elements)), 1);
  return {DivideUp(elements, side), side};
}

void SwapHalvesShape(Views inputs, FixedShape& shape) {
  const Dims dims = inputs[0].shape();
  if (dims.empty() || (dims.back() >= 0 && dims.back() % 2 != 0))
    Fail("x must have a last axis of even length, but has shape ", ShapeText(dims));
  if (inputs[1].element_type != kUndefinedType && dims.back() >= 0) {
    FixedShape splits;
    ReadList(inputs[1], "splits", splits);
    const int64_t halves[] = {dims.back() / 2, dims.back() / 2};
    if (!SameShape(splits.view(), halves)) {
      Fail("splits must be ", ShapeText(halves), " for x of shape ", ShapeText(dims), ", not ",
           ShapeText(splits.view()));
    }
  }
  shape.Append(dims);
}

std::vector<SampleInput> SwapHalvesSample(int64_t elements) {
  const int64_t half = elements < 128 ? 32 : 64;
  return {{{DivideUp(elements, 2 * half), 2 * half}}, {{2}, {half, half}}};
}

void ScatterShape(Views inputs, FixedShape& shape) {
  ReadList(inputs[0], "shape", shape);
  const Dims indices = inputs[1].shape();
  if (indices.empty() || indices.back() > static_cast<int64_t>(shape.rank)) {
    Fail("indices ", ShapeText(indices), " must have a last axis no longer than the rank of shape ",
         ShapeText(shape.view()));
  }
  const Dims rows = indices.first(indices.size() - 1);
  const Dims slice = shape.view().subspan(indices.back());
  const Dims updates = inputs[2].shape();
  if (updates.size() != rows.size() + slice.size() || !SameShape(updates.first(rows.size()), rows) ||
      !SameShape(updates.last(slice.size()), slice)) {
    Shape expected(rows.begin(), rows.end());
    expected.insert(expected.end(), slice.begin(), slice.end());
    Fail("updates must have shape ", ShapeText(expected), " for indices ", ShapeText(indices), " into shape ",
         ShapeText(shape.view()), ", not ", ShapeText(updates));
  }
}

std::vector<SampleInput> ScatterSample(int64_t elements) {
  const int64_t columns = std::min<int64_t>(elements, 1024);
  const int64_t rows = DivideUp(elements, columns);
  std::vector<int64_t> indices(rows);
  std::mt19937_64 random(0);
  for (int64_t& index : indices) index = static_cast<int64_t>(random() % rows);
  return {{{2}, {rows, columns}}, {{rows, 1}, indices}, {{rows, columns}}};
}

void TransposeShape(Views inputs, FixedShape& shape) {
  if (inputs[0].rank != 2) Fail("x must be a matrix, but has shape ", ShapeText(inputs[0].shape()));
  const int64_t swapped[] = {inputs[0].dims[1], inputs[0].dims[0]};
  shape.Append(swapped);
}

std::vector<SampleInput> TransposeSample(int64_t elements) { return {{SquareFor(elements)}}; }

void TrianglesShape(Views inputs, FixedShape& shape) {
  ReadList(inputs[0], "shape", shape);
  if (shape.rank != 2) Fail("shape must hold 2 numbers, not ", ShapeText(shape.view()));
  if (ElementCount(inputs[1].shape()) != 3) {
    Fail("values must hold 3 numbers (lower, diagonal, upper), but has shape ", ShapeText(inputs[1].shape()));
  }
}

std::vector<SampleInput> TrianglesSample(int64_t elements) { return {{{2}, SquareFor(elements)}, {{3}}}; }

}  // namespace

const TemplateRule kSwapHalvesRule = {SwapHalvesShape, SwapHalvesSample, true};
const TemplateRule kScatterIntoZerosRule = {ScatterShape, ScatterSample};
const TemplateRule kTransposeCastRule = {TransposeShape, TransposeSample, true};
const TemplateRule kFillTrianglesRule = {TrianglesShape, TrianglesSample};

ScatterLayout::ScatterLayout(const TemplateCall& call)
    : updates(ElementCount(call.inputs[1].shape().first(call.inputs[1].rank - 1))),
      depth(call.inputs[1].shape().back()),
      slices(ElementCount(call.output.shape().first(depth))),
      slice_length(ElementCount(call.output.shape().subspan(depth))) {}

}  // namespace opweave::runtime
