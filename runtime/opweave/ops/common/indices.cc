#include "opweave/ops/common/indices.h"

#include <algorithm>

#include "opweave/routines/slabs.h"

namespace opweave::ops {

void FailIndex(int64_t index, size_t axis, int64_t length) {
  Fail("index ", index, " is out of range for axis ", axis, ", whose length is ", length);
}

void ElementIndices::CheckShapes(Dims data, Dims indices, int64_t axis) {
  const size_t indexed = NormalAxis(axis, data.size());
  bool fits = indices.size() == data.size();
  for (size_t other = 0; fits && other < data.size(); ++other)
    fits = other == indexed || !IsKnown(data[other]) || indices[other] <= data[other];
  if (!fits) Fail("indices ", DimsText(indices), " do not fit data ", DimsText(data), " off axis ", indexed);
}

template <class Index>
void ElementIndices::Check() {
  const int64_t length = data_.dims[axis_];
  const Index* indices = indices_.as<Index>();
  team_.ForRanges(indices_.size(), [&](int64_t begin, int64_t end) {
    const auto any_outside = [&](int64_t least) {
      // Without a branch, so that the compiler vectorises it: the sign bit gathers both ways to be outside.
      uint64_t signs = 0;
      for (int64_t at = begin; at < end; ++at) {
        const auto index = static_cast<uint64_t>(int64_t{indices[at]});
        signs |= (index - least) | (length - 1 - index);
      }
      return static_cast<int64_t>(signs) < 0;
    };
    if (!any_outside(0)) return;
    has_negative_ = true;
    if (!any_outside(-length)) return;
    for (int64_t at = begin; at < end; ++at) PositionAt(indices_, at, axis_, length);
  });
}

ElementIndices::ElementIndices(const Context& context, const TensorView& data, const TensorView& indices,
                               int64_t axis)
    : data_(data), indices_(indices), axis_(NormalAxis(axis, data.rank)), team_(context.TeamFor(indices)) {
  indices.element_type == kInt32 ? Check<int32_t>() : Check<int64_t>();
}

SliceIndices::SliceIndices(const TensorView& data, const TensorView& indices, int64_t batch_dims)
    : data_(data), indices_(indices), first_axis_(batch_dims) {
  if (batch_dims < 0 || batch_dims >= indices.rank || indices.shape().back() > data.rank - batch_dims ||
      !MayEqual(indices.shape().first(batch_dims), data.shape().first(batch_dims))) {
    Fail("indices ", DimsText(indices.shape()), " do not fit data ", DimsText(data.shape()),
         batch_dims != 0 ? Concat(" with batch_dims ", batch_dims) : "");
  }
}

FixedShape SliceIndices::shape() const {
  FixedShape shape;
  shape.Append(outer()).Append(slice());
  return shape;
}

void SliceIndices::Locate(const Context& context, const Runs& runs) const {
  const size_t end = first_axis_ + indices_.shape().back();
  const int64_t rows_per_batch =
      runs.count / std::max<int64_t>(ElementCount(data_.shape().first(first_axis_)), 1);
  const int64_t depth = indices_.shape().back();
  routines::ForPieces(context, {}, runs.count, depth, [&](int64_t first_row, int64_t end_row) {
    for (int64_t row = first_row, at = first_row * depth; row < end_row; ++row) {
      int64_t start = first_axis_ > 0 ? row / rows_per_batch : 0;
      for (size_t axis = first_axis_; axis < end; ++axis)
        start = start * data_.dims[axis] + PositionAt(indices_, at++, axis, data_.dims[axis]);
      runs.starts[row] = start;
    }
  });
}

}  // namespace opweave::ops
