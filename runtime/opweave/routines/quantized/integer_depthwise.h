// Depthwise convolution of bytes: with a 3x3 microkernel for bytes where that applies, or else in float32.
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
