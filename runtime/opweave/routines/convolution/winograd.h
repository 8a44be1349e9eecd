// 3x3 convolution with a quarter of the products; see microkernels/winograd.h. The weights are transformed as
// they are needed: transformed ones would take four times the memory, and four times as long to read from it.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// Whether it applies and is faster. That depends on the shape of one image alone.
bool SuitsWinograd(const Convolution& convolution);

void RunWinograd(const ops::Context& context, const Convolution& convolution);

}  // namespace opweave::routines
