// What every version of Resize and Upsample shares: from scales or sizes to the result.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/routines/resampling/resize_axis.h"

namespace opweave::ops {

/// A spec lists the choices of `keep_aspect_ratio_policy` in this order.
enum class AspectRatioPolicy { kStretch, kNotLarger, kNotSmaller };

/// Resizes the first input into the first output. Lists and axes count as in NCHW, whatever the layout.
/// Lengths may be unknown.
class Resizing {
 public:
  /// An empty list of `axes` stands for all.
  Resizing(const Inputs& inputs, const routines::ResizeOptions& options, bool channels_last, Dims axes = {});

  /// Each takes a value for every listed axis from an input. An output's length is unknown until it is set.
  Resizing& SetScales(size_t input);
  Resizing& SetSizes(size_t input, AspectRatioPolicy policy);
  Resizing& SetRegion(size_t input);

  Resizing& SetScales(std::span<const float> scales);

  void Describe(OutputFacts& outputs) const;
  void Run(const Context& context, Outputs& outputs) const;

 private:
  /// Checks the length of a list, and tells whether its values are known.
  bool CanReadList(size_t input, size_t values_per_axis) const;
  routines::ResizeAxis& Listed(size_t index) { return axes_[listed_.dims[index]]; }
  void Extrapolate(const Context& context, const TensorView& y) const;

  const Inputs& inputs_;
  const TensorView& x_;
  routines::ResizeOptions options_;
  bool is_channels_last_;
  /// As they lie in memory.
  routines::ResizeAxis axes_[kMaxRank];
  FixedShape listed_;
};

/// Upsample, and Resize before opset 11. Their `mode` is nearest or linear.
template <class Attributes>
Resizing AsymmetricResizing(const Attributes& attributes, const Inputs& inputs, Dims axes = {}) {
  const bool is_nearest = attributes.mode == Attributes::Mode::kNearest;
  return Resizing(inputs, {is_nearest ? microkernels::Filter::kNearest : microkernels::Filter::kLinear},
                  attributes.channels_last, axes);
}

}  // namespace opweave::ops
