// The two ways of a depthwise convolution of bytes.
#pragma once

#include "opweave/routines/quantized/integer_convolution.h"

namespace opweave::routines {

/// Whether it is depthwise, and does not suit the microkernel for bytes.
bool IsDepthwiseInFloats(const IntegerConvolution& convolution);

void RunDepthwiseInFloats(const ops::Context& context, const IntegerConvolution& convolution,
                          const microkernels::Rescaling& rescaling);
void RunDepthwiseInBytes(const ops::Context& context, const IntegerConvolution& convolution,
                         const microkernels::Rescaling& rescaling);

}  // namespace opweave::routines
