// Turns the indices of gathers and scatters into checked positions.
#pragma once

#include <atomic>

#include "opweave/op/contract.h"

namespace opweave::ops {

[[noreturn]] void FailIndex(int64_t index, size_t axis, int64_t length);

/// Element `at` of the indices as a position on an axis of the data.
inline int64_t PositionAt(const TensorView& indices, int64_t at, size_t axis, int64_t length) {
  const int64_t index =
      indices.element_type == kInt32 ? indices.as<int32_t>()[at] : indices.as<int64_t>()[at];
  if (index < -length || index >= length) FailIndex(index, axis, length);
  return index < 0 ? index + length : index;
}

/// Where runs of the data start, in units of `run` elements.
struct Runs {
  Runs(const Context& context, int64_t run_count, int64_t run_length)
      : count(run_count), run(run_length), starts(context.Scratch<int64_t>(run_count)) {}

  int64_t count;
  int64_t run;
  Context::Memory<int64_t> starts;
};

/// Indices that each replace one coordinate of their own position.
class ElementIndices {
 public:
  /// Throws unless indices of this shape can fit the data.
  static void CheckShapes(Dims data, Dims indices, int64_t axis);

  /// Checks every index. The shapes must have been checked.
  ElementIndices(const Context& context, const TensorView& data, const TensorView& indices, int64_t axis);

  /// Calls visit(at, position) with each index's place among the indices, and its element's among the data.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    if (indices_.size() > 0) indices_.element_type == kInt32 ? Walk<int32_t>(visit) : Walk<int64_t>(visit);
  }

 private:
  template <class Index>
  void Check();

  template <class Index, class Visit>
  void Walk(const Visit& visit) const {
    const Window layout(data_);
    const int64_t columns = indices_.shape().back();
    team_.ForRanges(indices_.size(), [&](int64_t begin, int64_t end) {
      const Index* indices = indices_.as<Index>();
      const int64_t column_stride = axis_ + 1 == data_.rank ? 0 : 1;
      const int64_t stride = layout.stride(axis_);
      const int64_t length = data_.dims[axis_];
      const bool wraps = has_negative_;
      for (int64_t row = begin / columns; row * columns < end; ++row) {
        const int64_t first = std::max(row * columns, begin);
        int64_t origin = (first - row * columns) * column_stride;
        int64_t rest = row;
        for (size_t other = data_.rank - 1; other-- > 0; rest = other > 0 ? rest / indices_.dims[other] : 0) {
          if (other != axis_) origin += rest % indices_.dims[other] * layout.stride(other);
        }
        const int64_t last = std::min((row + 1) * columns, end);
        if (wraps) {
          for (int64_t at = first; at < last; ++at, origin += column_stride)
            visit(at, origin + (indices[at] + (indices[at] < 0 ? length : 0)) * stride);
        } else {
#pragma GCC unroll 4
          for (int64_t at = first; at < last; ++at, origin += column_stride)
            visit(at, origin + indices[at] * stride);
        }
      }
    });
  }

  const TensorView& data_;
  const TensorView& indices_;
  size_t axis_;
  Team team_;
  std::atomic<bool> has_negative_ = false;
};

/// Rows of indices that each name a slice of the data, within a batch.
class SliceIndices {
 public:
  /// Throws unless the shapes can fit. The length of a row must be known.
  SliceIndices(const TensorView& data, const TensorView& indices, int64_t batch_dims);

  static bool HasKnownRows(const TensorView& indices) {
    return indices.rank == 0 || IsKnown(indices.shape().back());
  }

  /// The shape of all the slices together.
  FixedShape shape() const;

  int64_t count() const { return ElementCount(outer()); }
  int64_t slice_length() const { return ElementCount(slice()); }

  /// Checks every index, and finds where its slice starts.
  void Locate(const Context& context, const Runs& runs) const;

 private:
  Dims outer() const { return indices_.shape().first(indices_.rank - 1); }
  Dims slice() const { return data_.shape().subspan(first_axis_ + indices_.shape().back()); }

  const TensorView& data_;
  const TensorView& indices_;
  size_t first_axis_;
};

}  // namespace opweave::ops
