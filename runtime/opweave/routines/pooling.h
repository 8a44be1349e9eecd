// Pools with a sliding window, one axis after another: depth, then height, then width. Both layouts fold in
// that order, so they give the same bits.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/sliding_window.h"

namespace opweave::routines {

enum class Pooling {
  kMax,
  kSum,
  kMean,        ///< Of the taps on the input.
  kPaddedMean,  ///< Of the taps on the input and its padding.
};

/// x is [planes, depth, height, width, channels]. With channels first, each channel is a plane.
struct PoolProblem {
  Pooling pooling;
  SlidingWindow window;
  int64_t planes;
  int64_t channels;
};

/// For float32 and float64, and the maximum of int8 and uint8. x and y are dense, and have one shape if the
/// window is pointwise.
void RunPool(const ops::Context& context, PoolProblem problem, const runtime::TensorView& x,
             const runtime::TensorView& y);

}  // namespace opweave::routines
