// Pools a tile of the output at a time. It suits any problem.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/pooling/problem.h"

namespace opweave::routines {

void PoolInTiles(const ops::Context& context, const PoolProblem& problem, int32_t element_type,
                 const std::byte* x, std::byte* y, const runtime::Team& team);

}  // namespace opweave::routines
