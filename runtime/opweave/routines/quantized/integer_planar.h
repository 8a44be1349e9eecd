// Integer convolutions with the channels first, and either few outputs in a group or few products in an output.
// They go through float32, which has pixels in its lanes, and holds their totals exactly.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/quantized/column_lists.h"
#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {

/// Whether it is quicker than transposing the images for RunIntegerConvolution.
bool SuitsPlanarFloats(const IntegerFilters& filters, const SlidingWindow& window, const runtime::TensorView& x, const runtime::TensorView& y);

/// `x` and `y` are dense, and `y` is not empty.
void RunPlanarFloats(const ops::Context& context, const IntegerFilters& filters, const SlidingWindow& window,
                     const runtime::TensorView& x, int32_t x_zero, const IntegerScales& scales,
                     const runtime::TensorView& y);

}  // namespace opweave::routines
