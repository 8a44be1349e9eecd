// Chooses the algorithm of a convolution, by estimates of each one's cycles for one image. Their constants
// are fitted to the times of random layers on AVX2 and AVX-512.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

enum class Algorithm {
  // These need the channels last.
  kDirect,
  kTapwise,
  kWinograd,
  kDepthwise,
  // These need them first.
  kDepthwiseOnPlanes,
  kPlanar,
  kScattered
};

inline bool NeedsChannelsLast(Algorithm algorithm) { return algorithm <= Algorithm::kDepthwise; }

/// The layout and the batch only decide between algorithms that give the same bits. Of the matrices, only the
/// types matter.
Algorithm AlgorithmFor(const Convolution& convolution, bool are_channels_last);

/// How many elements move when an image of x, or of y, changes its layout.
double TransposedInputs(const Convolution& convolution);
double TransposedOutputs(const Convolution& convolution);

}  // namespace opweave::routines
