// Where the kernel of a convolution or a pool lies on its input, for each element of the output.
#pragma once

#include <algorithm>
#include <array>

#include "opweave/base/window.h"
#include "opweave/routines/interval.h"

namespace opweave::routines {

inline constexpr size_t kMaxSpatialAxes = 3;

/// One spatial axis. A tap is one element of the kernel.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  /// The distance from the first tap to just past the last.
  int64_t extent() const { return (kernel - 1) * dilation + 1; }

  /// The place in the input that a tap reads for an output. It may lie in the padding.
  int64_t PlaceOf(int64_t out, int64_t tap) const { return out * stride + tap * dilation - pad_before; }

  /// The taps that lie on the input for this output.
  Interval TapsOf(int64_t out) const { return Inside(PlaceOf(out, 0), dilation, kernel); }

  /// The outputs for which this tap lies on the input.
  Interval OutputsOf(int64_t tap) const { return Inside(PlaceOf(0, tap), stride, output); }

  /// The part of the input that these outputs cover.
  Interval InputsOf(Interval outputs) const {
    return {std::clamp<int64_t>(PlaceOf(outputs.begin, 0), 0, input),
            std::clamp<int64_t>(PlaceOf(outputs.end - 1, 0) + extent(), 0, input)};
  }

  bool operator==(const WindowAxis&) const = default;

 private:
  /// The i below `count` for which first + i * step lies on the input.
  Interval Inside(int64_t first, int64_t step, int64_t count) const {
    const int64_t begin = first < 0 ? std::min(runtime::DivideUp(-first, step), count) : 0;
    if (first + (count - 1) * step < input) return {begin, count};
    return {begin, std::max(first < input ? runtime::DivideUp(input - first, step) : 0, begin)};
  }
};

/// Whether each output reads only the input at its own place.
inline bool IsPointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.pad_after == 0;
}

inline bool IsPadded(const WindowAxis& axis) { return axis.pad_before > 0 || axis.pad_after > 0; }

/// Always has depth, height and width. With fewer spatial axes, the first have length 1.
struct SlidingWindow {
  size_t rank = 0;
  std::array<WindowAxis, kMaxSpatialAxes> axes = {};

  /// Counted among the `rank` axes that the tensors have.
  WindowAxis& operator[](size_t axis) { return axes[kMaxSpatialAxes - rank + axis]; }
  const WindowAxis& operator[](size_t axis) const { return axes[kMaxSpatialAxes - rank + axis]; }

  int64_t input_pixels() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t output_pixels() const { return axes[0].output * axes[1].output * axes[2].output; }
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
};

/// The same window with longer rows: axes of one pixel are left out, and neighbouring pointwise ones join.
/// Pixels and taps keep their order.
inline SlidingWindow Simplified(const SlidingWindow& window) {
  const auto keeps_pixels = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.pad_before == 0 && axis.input == axis.output &&
           (axis.stride == 1 || axis.input == 1);
  };
  SlidingWindow simple;
  for (size_t index = kMaxSpatialAxes; index-- > 0;) {
    WindowAxis axis = window.axes[index];
    if (keeps_pixels(axis)) {
      if (axis.input == 1) continue;
      const bool joins = simple.rank > 0 && keeps_pixels(simple[0]);
      const int64_t length = axis.input * (joins ? simple[0].input : 1);
      if (joins) --simple.rank;
      axis = {.input = length, .output = length};
    }
    ++simple.rank;
    simple[0] = axis;
  }
  return simple;
}

/// A view of an image as [batch, spatial..., channels].
inline runtime::Window WithChannelsLast(const runtime::TensorView& image, bool is_so_already = false) {
  runtime::Window window(image);
  for (size_t axis = 1; !is_so_already && axis + 1 < image.rank; ++axis) window.Swap(axis, axis + 1);
  return window;
}

}  // namespace opweave::routines
