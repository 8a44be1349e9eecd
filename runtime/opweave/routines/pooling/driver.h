// Pools with a sliding window, one axis after another: depth, then height, then width. Both layouts fold in
// that order, so they give the same bits.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/pooling/problem.h"

namespace opweave::routines {

/// For float32 and float64, and the maximum of int8 and uint8. x and y are dense, and have one shape if the
/// window is pointwise.
void RunPool(const ops::Context& context, PoolProblem problem, const runtime::TensorView& x,
             const runtime::TensorView& y);

}  // namespace opweave::routines
