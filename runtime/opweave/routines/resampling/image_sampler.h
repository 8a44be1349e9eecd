// Reads every channel of an image at the same taps.
#pragma once

#include "opweave/microkernels/resampling.h"
#include "opweave/op/context.h"
#include "opweave/routines/sliding_window.h"

namespace opweave::routines {

/// Throws if a tap could not name each pixel of an image of this shape, which has its channels first.
void CheckPixelCount(runtime::Dims shape);

/// Holds a batch of images in their InterpolatedType. Where that pays, the channels move to the end, so that
/// each tap is a vector. The bits are the same either way.
class ImageSampler {
 public:
  /// `x` is dense, not empty, and has its channels first. Each channel will be read at about `reads` taps in
  /// all, and `channels_at_once` channels at a time.
  ImageSampler(const ops::Context& context, const runtime::TensorView& x, double reads,
               int64_t channels_at_once);

  runtime::ElementType computed_type() const { return computed_type_; }

  /// `target` has a row for each of these channels and a column for each output, in x's type or the computed.
  void Sample(const microkernels::TapFolds& folds, const microkernels::Taps& taps, int64_t image,
              Interval channels, const microkernels::Matrix& target) const;

 private:
  void Copy(const runtime::TensorView& x);

  const ops::Context& context_;
  runtime::ElementType computed_type_;
  int64_t channels_;
  int64_t pixels_;
  bool is_channels_last_;
  /// From one pixel to the next, if the channels are last.
  int64_t pixel_stride_;
  runtime::Tensor copy_;
  runtime::TensorView images_;
};

}  // namespace opweave::routines
