// Direct convolution with a lane for each pixel, transposed or not. It suits images with their channels
// first, and filters with too few outputs to fill a vector. Its results have the bits of RunDirect's.
#pragma once

#include "opweave/microkernels/quantization.h"
#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// The estimated time of one image. It is infinite if RunPlanar cannot take the convolution. Of the matrices,
/// only the types matter.
double PlanarCycles(const Convolution& convolution);

/// For a convolution whose x is bytes, and whose totals are whole numbers.
struct PlanarIntegers {
  int32_t x_zero;
  const microkernels::Rescaling& rescaling;  ///< Its lists have an entry for each output channel.
};

/// Here the matrices have a row for each channel of the batch.
void RunPlanar(const ops::Context& context, const Convolution& convolution,
               const PlanarIntegers* integers = nullptr);

}  // namespace opweave::routines
