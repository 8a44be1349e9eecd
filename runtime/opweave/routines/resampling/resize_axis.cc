#include "opweave/routines/resampling/resize_axis.h"

#include <cmath>
#include <numeric>

namespace opweave::routines {
namespace {

/// Antialiasing stretches the filter by the inverse of this.
double FilterScale(const ResizeOptions& options, const ResizeAxis& axis) {
  return options.antialias ? std::min(axis.scale.value(), 1.0) : 1;
}

/// Only a cropped output lies further out, and that one is extrapolated.
double BoundedCoordinate(const ResizeOptions& options, const ResizeAxis& axis, int64_t out) {
  return std::clamp(axis.CoordinateOf(options, out), -0x1p33, 0x1p33);
}

/// A triangle, or Keys' cubic convolution.
double FilterWeightAt(const ResizeOptions& options, double distance) {
  const double a = options.cubic_coefficient;
  if (options.filter == microkernels::Filter::kLinear) return std::max(1 - distance, 0.0);
  if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

/// For a number that an int64 holds. The baseline instruction set has no floor.
int64_t FloorToInteger(double x) {
  const auto whole = static_cast<int64_t>(x);
  return static_cast<double>(whole) > x ? whole - 1 : whole;
}

int64_t FirstTapAround(double x, int64_t tap_count) { return FloorToInteger(x) + 1 - tap_count / 2; }

int64_t MovedInside(int64_t first, int64_t count, int64_t length) {
  return std::max<int64_t>(std::min(first, length - count), 0);
}

/// The pixel of x that a tap reads, if those of this output start at `first`.
int64_t PlaceOfTap(const ResizeAxis& axis, int64_t out, int64_t first, int64_t count, int64_t tap) {
  const int64_t shift = axis.is_picked ? out * count - MovedInside(first, count, axis.input) : 0;
  return std::clamp<int64_t>(first + tap, 0, axis.input - 1) + shift;
}

/// A tap without weight reads nothing, so that an infinity there does not make a NaN.
void SetTap(TapTable& table, int64_t tap, int64_t output, int64_t place, double weight) {
  table.Set(tap, output, weight == 0 ? microkernels::kOutside : place, weight);
}

}  // namespace

double ResizeAxis::CoordinateOf(const ResizeOptions& options, int64_t out) const {
  const auto x = static_cast<double>(out);
  const auto last_input = static_cast<double>(input - 1);
  const auto last_output = static_cast<double>(output - 1);
  const auto unscaled = [&](double place) {
    const double quotient = place * scale.inputs / scale.outputs;
    // 3 / 0.6f is meant to be 5, and is so in float32. In float64 it falls short, and picks another pixel.
    const bool rounds =
        scale.is_rounded && options.filter == microkernels::Filter::kNearest && quotient < 0x1p20;
    return rounds ? static_cast<float>(quotient) : quotient;
  };
  switch (options.transform) {
    case CoordinateTransform::kHalfPixel:
      return unscaled(x + 0.5) - 0.5;
    case CoordinateTransform::kHalfPixelSymmetric:
      return (last_input + 1 - unscaled(last_output + 1)) / 2 + unscaled(x + 0.5) - 0.5;
    case CoordinateTransform::kPytorchHalfPixel:
      return output > 1 ? unscaled(x + 0.5) - 0.5 : 0;
    case CoordinateTransform::kAlignCorners:
      return output > 1 ? x * last_input / last_output : 0;
    case CoordinateTransform::kAsymmetric:
      return unscaled(x);
    case CoordinateTransform::kTfHalfPixelForNn:
      return unscaled(x + 0.5);
    case CoordinateTransform::kTfCropAndResize:
      break;
  }
  if (output == 1) return (start + end) / 2 * last_input;
  // The sum could round past the last pixel, which would then be extrapolated.
  if (out == output - 1) return end * last_input;
  return start * last_input + x * (end - start) * last_input / last_output;
}

int64_t ResizeAxis::NearestTo(const ResizeOptions& options, int64_t out) const {
  if (!Changes()) return out;
  const double x = std::clamp(CoordinateOf(options, out), 0.0, static_cast<double>(input - 1));
  const auto below = static_cast<int64_t>(x);
  const double fraction = x - static_cast<double>(below);
  // As in ONNX Runtime, a tie that a rounded scale just misses is still one.
  const double slack = scale.is_rounded ? 1e-6 : 0;
  switch (options.rounding) {
    case NearestRounding::kRoundPreferFloor:
      return below + (fraction > 0.5 + slack ? 1 : 0);
    case NearestRounding::kRoundPreferCeil:
      return below + (fraction >= 0.5 - slack ? 1 : 0);
    case NearestRounding::kCeil:
      return below + (fraction > 0 ? 1 : 0);
    case NearestRounding::kCeilIfShrinking:
      return below + (fraction > 0 && scale.outputs < scale.inputs ? 1 : 0);
    case NearestRounding::kFloor:
      break;
  }
  return below;
}

int64_t ResizeAxis::TapCount(const ResizeOptions& options) const {
  const double radius = static_cast<double>(WidthOf(options.filter)) / 2 / FilterScale(options, *this);
  return 2 * static_cast<int64_t>(std::ceil(radius));
}

int64_t ResizeAxis::FirstPickedFor(const ResizeOptions& options, int64_t out) const {
  const int64_t count = TapCount(options);
  return MovedInside(FirstTapAround(BoundedCoordinate(options, *this, out), count), count, input);
}

Interval ResizeAxis::Interpolated(const ResizeOptions& options) const {
  Interval inside{0, output};
  if (options.transform != CoordinateTransform::kTfCropAndResize) return inside;
  const auto is_outside = [&](int64_t out) {
    const double x = CoordinateOf(options, out);
    return x < 0 || x > static_cast<double>(input - 1);
  };
  while (inside.size() > 0 && is_outside(inside.begin)) ++inside.begin;
  while (inside.size() > 0 && is_outside(inside.end - 1)) --inside.end;
  return inside;
}

AxisFilter::AxisFilter(const ops::Context& context, const ResizeOptions& options, const ResizeAxis& axis,
                       int32_t weight_type, int64_t repeat, int64_t copies)
    : inputs_((axis.is_picked ? axis.output * axis.TapCount(options) : axis.input) * repeat),
      outputs_(axis.output * repeat),
      copies_(copies),
      repeat_(repeat),
      table_(context, weight_type, axis.TapCount(options), outputs_ * copies),
      firsts_(context.Scratch<int32_t>(outputs_)) {
  const bool normalises = options.antialias || options.exclude_outside;
  if (options.filter == microkernels::Filter::kLinear && !normalises && repeat == 1) {
    ListPairs(context, options, axis);
  } else {
    ListTaps(context, options, axis);
  }
  table_.Repeat(outputs_, inputs_);
}

void AxisFilter::ListTaps(const ops::Context& context, const ResizeOptions& options, const ResizeAxis& axis) {
  const int64_t count = tap_count();
  const double filter_scale = FilterScale(options, axis);
  const auto weights = context.Scratch<double>(count);
  for (int64_t out = 0; out < axis.output; ++out) {
    if (out % 1024 == 1023) context.CheckStop();
    const double x = BoundedCoordinate(options, axis, out);
    const int64_t first = FirstTapAround(x, count);
    const auto place_of = [&](int64_t tap) { return PlaceOfTap(axis, out, first, count, tap) * repeat_; };
    for (int64_t tap = 0; tap < count; ++tap) {
      const int64_t pixel = first + tap;
      const bool is_excluded = options.exclude_outside && (pixel < 0 || pixel >= axis.input);
      weights[tap] =
          is_excluded ? 0 : FilterWeightAt(options, std::abs(static_cast<double>(pixel) - x) * filter_scale);
    }
    const bool normalises = options.antialias || options.exclude_outside;
    const double total = normalises ? std::accumulate(weights.data(), weights.data() + count, 0.0) : 0;
    for (int64_t tap = 0; tap < count; ++tap) {
      const double weight = total != 0 ? weights[tap] / total : weights[tap];
      for (int64_t element = 0; element < repeat_; ++element)
        SetTap(table_, tap, out * repeat_ + element, place_of(tap) + element, weight);
    }
    std::fill_n(firsts_.data() + out * repeat_, repeat_, static_cast<int32_t>(place_of(0)));
  }
}

[[gnu::flatten]] void AxisFilter::ListPairs(const ops::Context& context, ResizeOptions options,
                                            ResizeAxis axis) {
  for (int64_t out = 0; out < axis.output; ++out) {
    if (out % 16384 == 16383) context.CheckStop();
    const double x = BoundedCoordinate(options, axis, out);
    const int64_t first = FirstTapAround(x, 2);
    const int64_t place = PlaceOfTap(axis, out, first, 2, 0);
    SetTap(table_, 0, out, place, 1 - (x - static_cast<double>(first)));
    SetTap(table_, 1, out, PlaceOfTap(axis, out, first, 2, 1), 1 - (static_cast<double>(first + 1) - x));
    firsts_[out] = static_cast<int32_t>(place);
  }
}

}  // namespace opweave::routines
