// Direct convolution with a lane for each pixel. It suits images with their channels first, and filters with
// too few outputs to fill a vector. Its results have the bits of RunDirect's.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// Whether it is quicker than the algorithms that need the channels last, counting any transposition.
bool SuitsPlanar(const Convolution& convolution, bool are_channels_last);

/// Here the matrices have a row for each channel of the batch.
void RunPlanar(const ops::Context& context, const Convolution& convolution);

}  // namespace opweave::routines
