#pragma once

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

/// What a pool keeps between two steps stays in the first-level cache.
inline constexpr int64_t kPoolTileBytes = 16 << 10;

}  // namespace opweave::routines
