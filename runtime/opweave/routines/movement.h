// Shares the fused operators that move floats among threads. Operands are dense, and their shapes are ones
// that op/movement.h accepts.
#pragma once

#include "opweave/op/context.h"
#include "opweave/op/movement.h"

namespace opweave::routines {

/// Scatters slices into zeros, in index order, accumulating in float32. Throws for an index that is out of
/// range, before it writes anything.
void ScatterIntoZeros(const ops::Context& context, const ops::ScatterOptions& options,
                      const runtime::TensorView& indices, const runtime::TensorView& updates,
                      const runtime::TensorView& y);

/// One of the two matrices must hold 16-bit floats.
void TransposeCast(const ops::Context& context, const runtime::TensorView& x, const runtime::TensorView& y);

/// `values` are those below the diagonal, on it and above.
void FillTriangles(const ops::Context& context, const runtime::TensorView& values,
                   const runtime::TensorView& y);

}  // namespace opweave::routines
