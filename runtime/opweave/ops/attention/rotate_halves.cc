#include "opweave/ops/attention/rotate_halves.h"

#include <array>

namespace opweave::ops {
namespace {

/// `steps` are those of x, cos and sin. With constant steps the compiler vectorises it.
template <class T>
[[gnu::always_inline]] inline void RotateRow(std::array<const T*, 3> rows, std::array<int64_t, 3> steps,
                                             int64_t half, T* __restrict y) {
  const auto at = [&](size_t input, int64_t index) { return rows[input][index * steps[input]]; };
  for (int64_t low = 0; low < half; ++low) y[low] = at(0, low) * at(1, low) - at(0, low + half) * at(2, low);
  for (int64_t high = half; high < 2 * half; ++high)
    y[high] = at(0, high) * at(1, high) + at(0, high - half) * at(2, high);
}

template <class T>
void RotateRows(const std::array<Window, 3>& inputs, int64_t begin, int64_t end, const TensorView& y) {
  constexpr std::array<int64_t, 3> kConsecutive = {1, 1, 1};
  const size_t last = y.rank - 1;
  const std::array steps = {inputs[0].stride(last), inputs[1].stride(last), inputs[2].stride(last)};
  std::array<const T*, 3> rows{};
  for (size_t input = 0; input < rows.size(); ++input) rows[input] = inputs[input].view().as<T>();
  int64_t position[kMaxRank];
  const auto move = [&](size_t axis, int64_t by) {
    position[axis] += by;
    for (size_t input = 0; input < rows.size(); ++input) rows[input] += by * inputs[input].stride(axis);
  };
  int64_t rest = begin;
  for (size_t axis = last; axis-- > 0; rest /= y.dims[axis]) {
    position[axis] = 0;
    move(axis, rest % y.dims[axis]);
  }
  for (int64_t row = begin; row < end; ++row) {
    T* const target = y.as<T>() + row * y.dims[last];
    steps == kConsecutive ? RotateRow(rows, kConsecutive, y.dims[last] / 2, target)
                          : RotateRow(rows, steps, y.dims[last] / 2, target);
    for (size_t axis = last; axis-- > 0;) {
      const bool wraps = position[axis] + 1 == y.dims[axis];
      move(axis, wraps ? -position[axis] : 1);
      if (!wraps) break;
    }
  }
}

}  // namespace

void RotateHalvesOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const Dims x = inputs[kX].shape();
  if (x.empty() || (IsKnown(x.back()) && x.back() % 2 != 0))
    Fail("x must have a last axis of even length, but has shape ", DimsText(x));
  FixedShape shape;
  shape.Append(x);
  for (const size_t input : {kCos, kSin}) {
    if (!BroadcastDims(shape, inputs[input].shape()))
      Fail("cannot broadcast ", inputs.NameOf(input), " ", DimsText(inputs[input].shape()), " with x ",
           DimsText(x));
  }
  outputs.Set(kY, inputs[kX].element_type, shape.view());
}

void RotateHalvesOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                         Outputs& outputs) {
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  std::array windows = {Window(inputs[kX]), Window(inputs[kCos]), Window(inputs[kSin])};
  for (Window& window : windows) window.BroadcastTo(y.shape());
  context.TeamFor(y).ForRanges(y.size() / y.shape().back(), [&](int64_t begin, int64_t end) {
    y.element_type == kFloat32 ? RotateRows<float>(windows, begin, end, y)
                               : RotateRows<double>(windows, begin, end, y);
  });
}

}  // namespace opweave::ops
