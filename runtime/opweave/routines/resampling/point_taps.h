#pragma once

#include <algorithm>

#include "opweave/routines/resampling/tap_table.h"

namespace opweave::routines {

/// Finds the taps of a block of points that may lie anywhere in an image, one axis after another.
template <class Real>
class PointTaps {
 public:
  PointTaps(const ops::Context& context, microkernels::Filter filter, microkernels::Padding padding,
            size_t rank, int64_t most_points)
      : kernels_(microkernels::ResamplingFor(runtime::kElementTypeOf<Real>, context.instruction_set())),
        room_(runtime::RoundUp(most_points, microkernels::kPointsPerStep)),
        table_(context, runtime::kElementTypeOf<Real>, TapsPerPoint(filter, rank), room_),
        coordinates_(context.Scratch<Real>(room_)),
        axis_{coordinates_.data(), 0, filter, padding} {
    std::fill_n(coordinates_.data(), room_, Real{0});
  }

  static int64_t TapsPerPoint(microkernels::Filter filter, size_t rank) {
    int64_t taps = 1;
    for (size_t axis = 0; axis < rank; ++axis) taps *= WidthOf(filter);
    return taps;
  }

  /// Starts a block. Until the first axis is added, each point has one weight, which is 1 and may be changed.
  void Start(int64_t points) {
    taps_ = table_.Part(0, points);
    taps_.count = 1;
    std::fill_n(taps_.places, room_, 0);
    std::fill_n(weights(), room_, Real{1});
  }
  Real* weights() const { return static_cast<Real*>(taps_.weights); }

  /// Fill these, in pixels, before each AddAxis. The outermost axis goes first.
  Real* coordinates() const { return coordinates_.data(); }
  void AddAxis(int64_t length) {
    axis_.length = length;
    kernels_.split_taps(taps_, axis_);
    taps_.count *= WidthOf(axis_.filter);
  }

  const microkernels::Taps& taps() const { return taps_; }
  /// Those of `count` points of the block.
  microkernels::Taps Part(int64_t first, int64_t count) const {
    microkernels::Taps part = table_.Part(first, count);
    part.count = taps_.count;
    return part;
  }
  const microkernels::TapFolds& sum() const { return kernels_.sum; }

 private:
  const microkernels::ResamplingMicrokernels& kernels_;
  int64_t room_;
  TapTable table_;
  ops::Context::Memory<Real> coordinates_;
  microkernels::PointAxis axis_;
  microkernels::Taps taps_ = {};
};

}  // namespace opweave::routines
