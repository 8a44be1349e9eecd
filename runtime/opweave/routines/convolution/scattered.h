// A transposed convolution with few outputs, which could not fill a vector. It has pixels in its lanes: one
// GEMM gives what each input adds through each tap, and those terms are added into their outputs (col2im).
// With one input in a group, each term is made as it is added.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// The estimated time of one image. It is infinite if RunScattered cannot take the convolution.
double ScatteredCycles(const Convolution& convolution);

/// Whether no output has several terms, and none would read the padding. The results then have RunDirect's
/// bits.
bool ScattersSingleTerms(const Convolution& convolution);

/// As for RunPlanar, the matrices have a row for each channel of the batch. It applies neither a residual nor
/// a clamp, which no transposed convolution has.
void RunScattered(const ops::Context& context, const Convolution& convolution);

}  // namespace opweave::routines
