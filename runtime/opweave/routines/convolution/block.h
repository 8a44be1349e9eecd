// A depthwise convolution with the pointwise ones around it, as in MobileNet's inverted residual block. It
// runs a few rows at a time, so the many channels between the layers never leave the cache.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

struct BlockLayer {
  const Filters* filters;  ///< Null for a pointwise layer that is left out.
  microkernels::Activation activation;
};

/// y = project(depthwise(expand(x))), with the residual added before the last activation. It is in float32
/// with two spatial axes. Nothing may be empty. The result has the bits that the layers would give one by
/// one.
struct DepthwiseBlock {
  BlockLayer expand;
  BlockLayer depthwise;
  BlockLayer project;
  SlidingWindow window;
  int64_t batch;
  microkernels::Matrix x;
  microkernels::Matrix y;
  microkernels::Matrix residual;  ///< Without data if there is none. It needs a projection.
};

void RunDepthwiseBlock(const ops::Context& context, const DepthwiseBlock& block);

}  // namespace opweave::routines
