// Where each output of a resized axis lies in the input, and which taps it reads there.
#pragma once

#include "opweave/routines/resampling/tap_table.h"
#include "opweave/routines/sliding_window.h"

namespace opweave::routines {

/// A spec lists the choices of each in this order.
enum class CoordinateTransform {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfHalfPixelForNn,
  kTfCropAndResize
};
enum class NearestRounding {
  kRoundPreferFloor,
  kRoundPreferCeil,
  kFloor,
  kCeil,
  kCeilIfShrinking,  ///< And otherwise floor, as before opset 11.
};

struct ResizeOptions {
  microkernels::Filter filter;
  CoordinateTransform transform = CoordinateTransform::kAsymmetric;
  NearestRounding rounding = NearestRounding::kCeilIfShrinking;
  float cubic_coefficient = 0;
  bool antialias = false;
  bool exclude_outside = false;
  float extrapolation_value = 0;
};

/// Outputs per input. It stays a fraction, so that a coordinate which is a whole number or a tie is exact.
struct ResizeScale {
  double outputs = 1;
  double inputs = 1;
  bool is_rounded = false;  ///< Whether it was given as a float32.

  double value() const { return outputs / inputs; }
};

struct ResizeAxis {
  int64_t input = 1;
  int64_t output = 1;
  ResizeScale scale = {};
  /// The region to crop, as fractions of the input.
  double start = 0;
  double end = 1;
  /// Whether x now has only the pixels picked for each output in turn, and not `input` pixels.
  bool is_picked = false;

  bool Changes() const { return input != output || scale.outputs != scale.inputs || start != 0 || end != 1; }

  double CoordinateOf(const ResizeOptions& options, int64_t out) const;
  int64_t NearestTo(const ResizeOptions& options, int64_t out) const;

  /// A linear or cubic filter reads this many consecutive pixels, each clamped to the input.
  int64_t TapCount(const ResizeOptions& options) const;
  /// Where the TapCount pixels start that are picked for an output. They lie inside, and hold all that it
  /// reads.
  int64_t FirstPickedFor(const ResizeOptions& options, int64_t out) const;

  /// The outputs that are not extrapolated.
  Interval Interpolated(const ResizeOptions& options) const;
};

/// The taps of a linear or cubic filter along an axis. Each pixel is `repeat` consecutive elements, which
/// are what places and outputs count. With several `copies`, the outputs go on through that many consecutive
/// rows or planes, so that short ones can be resized together.
class AxisFilter {
 public:
  AxisFilter(const ops::Context& context, const ResizeOptions& options, const ResizeAxis& axis,
             int32_t weight_type, int64_t repeat, int64_t copies);

  int64_t inputs() const { return inputs_; }    ///< Of one copy.
  int64_t outputs() const { return outputs_; }  ///< Of one copy.
  int64_t copies() const { return copies_; }
  int64_t tap_count() const { return table_.taps().count; }

  microkernels::Taps TapsOf(Interval outputs) const { return table_.Part(outputs.begin, outputs.size()); }

  /// Holds every place that some outputs read, and is never empty. Several copies are read whole.
  Interval InputsOf(Interval outputs) const {
    if (copies_ > 1) return {0, runtime::DivideUp(outputs.end, outputs_) * inputs_};
    const auto [low, high] = std::minmax(firsts_[outputs.begin], firsts_[outputs.end - 1]);
    return {low, std::min(high + tap_count() * repeat_, inputs_)};
  }

 private:
  void ListTaps(const ops::Context& context, const ResizeOptions& options, const ResizeAxis& axis);
  /// The same, sooner, for a plain linear filter on pixels of one element. No store can alias its copies.
  void ListPairs(const ops::Context& context, ResizeOptions options, ResizeAxis axis);

  int64_t inputs_;
  int64_t outputs_;
  int64_t copies_;
  int64_t repeat_;
  TapTable table_;
  /// For each output, where the first pixel that it reads starts. They only rise, or only fall.
  ops::Context::Memory<int32_t> firsts_;
};

}  // namespace opweave::routines
