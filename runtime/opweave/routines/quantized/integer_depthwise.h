// Depthwise convolution of bytes, on the float32 microkernel. Its sums are small enough to be exact there.
#pragma once

#include "opweave/routines/quantized/integer_convolution.h"

namespace opweave::routines {

void RunIntegerDepthwise(const ops::Context& context, const IntegerConvolution& convolution,
                         const microkernels::Rescaling& rescaling);

}  // namespace opweave::routines
