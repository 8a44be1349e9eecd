// Integer convolutions with the channels first that are too thin to repay transposing their images: they have
// few outputs in a group, or few products in an output. They run in float32, with a pixel in each lane.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/quantized/column_lists.h"
#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {

/// `x` and `y` are dense, and `y` is not empty.
struct PlanarIntegerConvolution {
  const IntegerFilters& filters;
  SlidingWindow window;
  runtime::TensorView x;
  runtime::TensorView x_zero;  ///< One value, or no type.
  const IntegerScales& scales;
  runtime::TensorView y;
};

/// Returns false, and does nothing, if RunIntegerConvolution would be quicker.
bool TryWithChannelsFirst(const ops::Context& context, const PlanarIntegerConvolution& convolution);

}  // namespace opweave::routines
