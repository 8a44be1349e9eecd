// Pools with the channels first, by transposing blocks of planes into the channels of one image.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/pooling/problem.h"

namespace opweave::routines {

/// Whether there are many small planes, whose windows would leave most of a vector empty, lie far apart or
/// have many taps.
bool SuitsPlanesInLanes(const PoolProblem& problem);

void PoolWithPlanesInLanes(const ops::Context& context, const PoolProblem& problem,
                           const runtime::TensorView& x, const runtime::TensorView& y,
                           const runtime::Team& team);

}  // namespace opweave::routines
