// The outputs of a handwritten operator: as Infer describes them, and as Run makes them.
#pragma once

#include <span>
#include <utility>

#include "opweave/base/routine_call.h"
#include "opweave/base/window.h"
#include "opweave/op/dims.h"

namespace opweave::ops {

using namespace runtime;

/// What Infer knows of each output. It may leave any of them alone.
class OutputFacts {
 public:
  struct Entry {
    int32_t element_type = kUndefinedType;
    bool has_shape = false;
    FixedShape shape;
  };

  /// Facts of outputs beyond the `entries` are dropped.
  OutputFacts(std::span<Entry> entries, size_t count) : entries_(entries), count_(count) {}

  /// How many outputs the caller expects; 0 if it leaves that to the operator.
  size_t count() const { return count_; }

  void Set(size_t output, int32_t element_type, Dims shape);

  /// For an output of which at most the rank is known.
  void SetRank(size_t output, int32_t element_type, int64_t rank);

  /// With the trait `works_by_rows`: how many last axes make a row. Along the others, which line up as they
  /// do in broadcasting, any part of the inputs gives that part of the outputs, bit for bit.
  void SetRowAxes(size_t count) { row_axes_ = count; }
  size_t row_axes() const { return row_axes_; }

 private:
  std::span<Entry> entries_;
  size_t count_;
  size_t row_axes_ = kMaxRank;
};

/// Run checks all that it can before it makes an output, so that an error leaves the caller's untouched. No
/// output overlaps an input.
class Outputs {
 public:
  Outputs(RoutineCall& call, std::span<const OutputFacts::Entry> inferred)
      : call_(call), inferred_(inferred) {}

  /// How many the caller expects; 0 if it leaves that to SetCount.
  size_t count() const { return call_.output_count(); }
  void SetCount(size_t count) { call_.SetOutputCount(count); }

  /// False for an optional output that is left out.
  bool Wants(size_t output) const { return call_.Wants(output); }

  /// As Infer described it.
  Dims ShapeOf(size_t output) const { return inferred_[output].shape.view(); }

  /// A dense output to fill, as Infer described it.
  TensorView Make(size_t output) {
    return call_.Output(output, inferred_[output].element_type, ShapeOf(output));
  }

  /// The same for a shape that only Run can know.
  TensorView Make(size_t output, int32_t element_type, Dims shape) {
    return call_.Output(output, element_type, shape);
  }

  /// An output to fill through a window. If its readers take strides, it is stored with these axes swapped.
  Window MakeWithAxesSwapped(size_t output, size_t first, size_t second) {
    return call_.OutputWithAxesSwapped(output, inferred_[output].element_type, ShapeOf(output), first,
                                       second);
  }
  /// A dense output to change, which holds an input's elements. It is that input if nothing else needs it.
  TensorView MakeFrom(size_t output, size_t input) { return call_.OutputFrom(output, input); }
  /// The output is these parts, concatenated. Those that lie in the caller's array for it are not copied, and
  /// it may then be strided.
  TensorView Join(size_t output, std::span<const TensorView> parts, size_t axis) {
    return call_.Join(output, ShapeOf(output), parts, axis);
  }

  /// The output is an input's elements under the inferred shape. They are copied only if they must be.
  void Share(size_t output, size_t input) { call_.Share(output, input, ShapeOf(output)); }

  /// The output is a window onto an input. It is copied unless its elements stay in their places, or the
  /// node's users read strides.
  void ShareWindow(size_t output, size_t input, const Window& window);

  /// The same, but false in place of a copy.
  bool TryShareWindow(size_t output, size_t input, const Window& window);

  /// The output is a finished tensor, a sequence or nothing.
  void Return(size_t output, Value value) { call_.Return(output, std::move(value)); }

 private:
  RoutineCall& call_;
  std::span<const OutputFacts::Entry> inferred_;
};

}  // namespace opweave::ops
