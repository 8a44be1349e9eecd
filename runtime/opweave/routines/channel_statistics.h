// Statistics of each channel of an image, in float32 or float64. Their bits depend on neither the layout nor
// the threads.
#pragma once

#include "opweave/routines/pooling/driver.h"
#include "opweave/routines/slabs.h"

namespace opweave::routines {

/// y is [batch, channels].
void RunGlobalPool(const ops::Context& context, Pooling pooling, const ChannelLayout& layout,
                   const runtime::TensorView& x, const runtime::TensorView& y);

struct Moments {
  double mean;
  double variance;
};

/// The moments of each channel of a slab of x. A large mean costs no accuracy.
void MeasureChannels(const ops::Context& context, const Slab& slab, const runtime::TensorView& x,
                     Moments* moments);

/// The moments of the union of `count` sets of equal size. Their own moments lie `stride` apart.
Moments Combined(const Moments* parts, int64_t count, int64_t stride);

}  // namespace opweave::routines
