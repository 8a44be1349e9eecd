// Integer convolutions with the channels first and too few outputs in a group to fill a vector. They go
// through float32, which has pixels in its lanes, and holds their totals exactly.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/quantized/column_lists.h"
#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {

/// Whether it is quicker than RunIntegerConvolution, or the only way, for images with their channels first.
bool SuitsPlanarFloats(const IntegerFilters& filters, const SlidingWindow& window);

/// `x` and `y` are dense, and `y` is not empty.
void RunPlanarFloats(const ops::Context& context, const IntegerFilters& filters, const SlidingWindow& window,
                     const runtime::TensorView& x, int32_t x_zero, const IntegerScales& scales,
                     const runtime::TensorView& y);

}  // namespace opweave::routines
