#include "opweave/base/window.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"

namespace opweave::runtime {

size_t NormalAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) Fail("axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + count : axis;
}

Window::Window(const TensorView& view) : data_(view.bytes()), type_(view.element_type) {
  shape_.rank = view.rank;
  int64_t dense = 1;
  for (size_t axis = view.rank; axis-- > 0;) {
    shape_.dims[axis] = view.dims[axis];
    strides_[axis] = view.strides != nullptr ? view.strides[axis] : dense;
    dense *= view.dims[axis];
  }
}

Window& Window::Narrow(size_t axis, int64_t start, int64_t length, int64_t step) {
  shape_.dims[axis] = length;
  if (ElementCount(shape()) > 0) data_ += start * strides_[axis] * static_cast<int64_t>(ElementSize(type_));
  if (length > 1) strides_[axis] *= step;
  return *this;
}

Window& Window::Select(size_t axis, int64_t position) {
  Narrow(axis, position, 1);
  for (--shape_.rank; axis < shape_.rank; ++axis) {
    shape_.dims[axis] = shape_.dims[axis + 1];
    strides_[axis] = strides_[axis + 1];
  }
  return *this;
}

Window& Window::Repeat(size_t axis, int64_t length) {
  shape_.Append(length);
  strides_[shape_.rank - 1] = 0;
  std::rotate(shape_.dims + axis, shape_.dims + shape_.rank - 1, shape_.dims + shape_.rank);
  std::rotate(strides_ + axis, strides_ + shape_.rank - 1, strides_ + shape_.rank);
  return *this;
}

Window& Window::Permute(std::span<const size_t> order) {
  for (int64_t* values : {shape_.dims, strides_}) {
    int64_t before[kMaxRank];
    std::copy_n(values, order.size(), before);
    for (size_t axis = 0; axis < order.size(); ++axis) values[axis] = before[order[axis]];
  }
  return *this;
}

Window& Window::Swap(size_t first, size_t second) {
  std::swap(shape_.dims[first], shape_.dims[second]);
  std::swap(strides_[first], strides_[second]);
  return *this;
}

/// From the back, each new axis is cut from a run of old axes that follow each other in memory.
bool Window::TryReshape(Dims shape) {
  if (ElementCount(shape) == 0) return false;
  int64_t strides[kMaxRank];
  size_t old_axis = shape_.rank;
  int64_t left = 1;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      const int64_t length = shape_.dims[--old_axis];
      if (left == 1) stride = strides_[old_axis];
      if (length != 1 && strides_[old_axis] != stride * left) return false;
      left *= length;
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  shape_.rank = shape.size();
  std::ranges::copy(shape, shape_.dims);
  std::copy_n(strides, shape.size(), strides_);
  return true;
}

Window& Window::BroadcastTo(Dims shape) {
  while (shape_.rank < shape.size()) Repeat(0, 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape_.dims[axis] == 1) strides_[axis] = 0;
    shape_.dims[axis] = shape[axis];
  }
  return *this;
}

bool BroadcastsTo(Dims shape, Dims target) {
  return shape.size() <= target.size() &&
         std::equal(shape.rbegin(), shape.rend(), target.rbegin(),
                    [](int64_t dim, int64_t wanted) { return dim == 1 || dim == wanted; });
}

void Clear(const TensorView& target, Team team) {
  VisitWidth(ElementSize(target.element_type), [&]<class Word>(std::type_identity<Word>) {
    Word zero{};
    const TensorView scalar{&zero, nullptr, nullptr, 0, target.element_type, Device::kCpu};
    CopyView(Window(scalar).BroadcastTo(target.shape()).view(), target, team);
  });
}

Tensor Zero(int32_t element_type) {
  Tensor zero(element_type, {});
  Clear(zero.view());
  return zero;
}

void JoinInto(std::span<const TensorView> parts, size_t axis, bool stack, const TensorView& target,
              Team team) {
  // A small part is not worth waking the threads for.
  const int64_t share = target.size() / team.tasks;
  int64_t start = 0;
  for (const TensorView& part : parts) {
    Window place(target);
    const int64_t length = stack ? 1 : part.dims[axis];
    stack ? place.Select(axis, start) : place.Narrow(axis, start, length);
    if (!SameElements(part, place.view()))
      CopyView(part, place.view(), 4 * part.size() >= share ? team : Team());
    start += length;
  }
}

}  // namespace opweave::runtime
