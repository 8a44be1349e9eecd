// For the operators that choose slices along an axis, or elements of the flattened tensor.
#pragma once

#include "opweave/ops/common/gathering.h"

namespace opweave::ops {

class Slices {
 public:
  /// The default of an `axis` attribute whose absence means that the tensor is flattened.
  static constexpr int64_t kFlattened = INT64_MAX;

  Slices(const TensorView& data, int64_t axis)
      : data_(data), axis_(axis == kFlattened ? 0 : NormalAxis(axis, data.rank)) {
    axis == kFlattened ? shape_.Append(CountOf(data.shape())) : shape_.Append(data.shape());
  }

  int64_t count() const { return shape_.dims[axis_]; }
  AroundAxis layout() const { return {shape_.view(), axis_}; }

  FixedShape ShapeFor(int64_t chosen) const {
    FixedShape shape = shape_;
    shape.dims[axis_] = chosen;
    return shape;
  }

  /// Makes the first output of the slices at which the runs start. A run is layout().inner long.
  void Gather(const Context& context, const Runs& runs, Outputs& outputs) const {
    CopyRuns(context, data_, runs, layout().outer,
             outputs.Make(0, data_.element_type, ShapeFor(runs.count).view()));
  }

 private:
  const TensorView& data_;
  size_t axis_;
  FixedShape shape_;
};

}  // namespace opweave::ops
