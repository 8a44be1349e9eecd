#include "opweave/base/tensor_view.h"

#include <algorithm>
#include <cstdlib>

namespace opweave::runtime {
namespace {

/// The addresses that a view touches, whatever the order of its elements.
struct Footprint {
  struct Axis {
    int64_t stride;
    int64_t length;
  };

  explicit Footprint(const TensorView& view)
      : first(reinterpret_cast<intptr_t>(view.data)),
        width(static_cast<int64_t>(ElementSize(view.element_type))) {
    int64_t strides[kMaxRank];
    ByteStrides(view, strides);
    for (size_t axis = 0; axis < view.rank; ++axis) {
      if (view.dims[axis] == 1) continue;
      first += std::min<int64_t>(strides[axis], 0) * (view.dims[axis] - 1);
      storage[count++] = {std::abs(strides[axis]), view.dims[axis]};
    }
  }

  std::span<const Axis> axes() const { return {storage, count}; }

  /// Bytes from the first address to the last, leaving out axes that step by whole periods.
  int64_t Extent(int64_t period = 0) const {
    int64_t extent = width;
    for (const Axis& axis : axes()) {
      if (period == 0 || axis.stride % period != 0) extent += axis.stride * (axis.length - 1);
    }
    return extent;
  }

  int64_t first;
  int64_t width;
  size_t count = 0;
  Axis storage[kMaxRank];
};

/// Whether some stride of `a` is a period within which the two never meet.
bool Interleave(const Footprint& a, const Footprint& b) {
  return std::any_of(a.axes().begin(), a.axes().end(), [&](const Footprint::Axis& axis) {
    const int64_t period = axis.stride;
    if (period == 0) return false;
    const int64_t gap = ((b.first - a.first) % period + period) % period;
    return a.Extent(period) <= gap && gap + b.Extent(period) <= period;
  });
}

}  // namespace

bool IsDense(Dims shape, const int64_t* strides) {
  int64_t expected = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return ElementCount(shape) == 0;
    expected *= shape[axis];
  }
  return true;
}

void ByteStrides(const TensorView& view, int64_t* strides) {
  const auto width = static_cast<int64_t>(ElementSize(view.element_type));
  int64_t dense = 1;
  for (size_t axis = view.rank; axis-- > 0;) {
    strides[axis] = view.dims[axis] == 1 ? 0 : width * (view.strides != nullptr ? view.strides[axis] : dense);
    dense *= view.dims[axis];
  }
}

bool MayOverlap(const TensorView& a, const TensorView& b) {
  const size_t a_bytes = ElementCount(a.shape()) * ElementSize(a.element_type);
  const size_t b_bytes = ElementCount(b.shape()) * ElementSize(b.element_type);
  if (a_bytes == 0 || b_bytes == 0) return false;
  if (a.strides == nullptr && b.strides == nullptr) return RangesOverlap(a.data, a_bytes, b.data, b_bytes);
  const Footprint x(a);
  const Footprint y(b);
  if (x.first + x.Extent() <= y.first || y.first + y.Extent() <= x.first) return false;
  return !Interleave(x, y) && !Interleave(y, x);
}

bool MayOverlapItself(const TensorView& view) {
  if (view.strides == nullptr || ElementCount(view.shape()) == 0) return false;
  Footprint footprint(view);
  std::sort(footprint.storage, footprint.storage + footprint.count,
            [](const auto& a, const auto& b) { return a.stride < b.stride; });
  int64_t extent = footprint.width;
  for (const Footprint::Axis& axis : footprint.axes()) {
    if (axis.stride < extent) return true;
    extent += axis.stride * (axis.length - 1);
  }
  return false;
}

bool SameElements(const TensorView& a, const TensorView& b) {
  if (a.data != b.data || ElementSize(a.element_type) != ElementSize(b.element_type) ||
      ElementCount(a.shape()) != ElementCount(b.shape())) {
    return false;
  }
  int64_t a_strides[kMaxRank];
  int64_t b_strides[kMaxRank];
  ByteStrides(a, a_strides);
  ByteStrides(b, b_strides);
  for (size_t back = 1; back <= std::min(a.rank, b.rank); ++back) {
    const size_t i = a.rank - back;
    const size_t j = b.rank - back;
    if (a.dims[i] != b.dims[j] || a_strides[i] != b_strides[j]) return false;
  }
  return true;
}

}  // namespace opweave::runtime
