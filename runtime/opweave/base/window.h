// Index arithmetic on tensors: axes, and strided windows onto their elements.
#pragma once

#include <span>

#include "opweave/base/executor.h"
#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// An axis from -rank to rank - 1, counted from the front. Throws for any other.
size_t NormalAxis(int64_t axis, size_t rank);

/// A tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  AroundAxis(Dims shape, size_t axis)
      : outer(ElementCount(shape.first(axis))),
        length(shape[axis]),
        inner(ElementCount(shape.subspan(axis + 1))) {}

  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// A view that holds its own shape and strides, so that they can be changed. Callers check the arguments.
class Window {
 public:
  explicit Window(const TensorView& view);

  /// Valid while this window lives and does not change.
  TensorView view() const {
    return {data_, shape_.dims, strides_, static_cast<uint32_t>(shape_.rank), type_, Device::kCpu};
  }
  Dims shape() const { return shape_.view(); }
  int64_t stride(size_t axis) const { return strides_[axis]; }

  /// Keeps `length` positions of an axis, `step` apart.
  Window& Narrow(size_t axis, int64_t start, int64_t length, int64_t step = 1);

  /// Keeps one position of an axis, and drops the axis.
  Window& Select(size_t axis, int64_t position);

  /// Inserts a broadcast axis, of stride 0.
  Window& Repeat(size_t axis, int64_t length);

  /// Axis i becomes what axis order[i] was.
  Window& Permute(std::span<const size_t> order);

  Window& Swap(size_t first, size_t second);
  Window& BroadcastTo(Dims shape);
  /// Takes another shape of as many elements. False, with nothing changed, if no strides can express it.
  bool TryReshape(Dims shape);

 private:
  std::byte* data_;
  int32_t type_;
  FixedShape shape_;
  int64_t strides_[kMaxRank];
};

/// Whether `shape` broadcasts to exactly `target`.
bool BroadcastsTo(Dims shape, Dims target);

/// Sets every element to 0, false or the empty string.
void Clear(const TensorView& target, Team team = {});

/// A scalar that is 0, false or the empty string.
Tensor Zero(int32_t element_type);

/// Concatenates tensors of one type along an axis or, if `stack`, along a new one. A part that lies in its
/// place already is left there.
void JoinInto(std::span<const TensorView> parts, size_t axis, bool stack, const TensorView& target,
              Team team = {});

}  // namespace opweave::runtime
