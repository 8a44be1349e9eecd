// Convolution in which each channel has a kernel of its own.
#pragma once

#include "opweave/microkernels/depthwise.h"
#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

void RunDepthwise(const ops::Context& context, const Convolution& convolution);

/// The same where the matrices have a row for each channel of the batch. It transposes a block at a time,
/// which stays in the cache.
void RunDepthwiseOnPlanes(const ops::Context& context, const Convolution& convolution);

/// The call for some pixels and channels of a row, which `y` starts at. It lacks its sources.
microkernels::DepthwiseRow DepthwiseRowOf(const Filters& filters, const WindowAxis& across, Interval pixels,
                                          Interval channels, int64_t x_stride, const microkernels::Matrix& y,
                                          const microkernels::StoreOptions& store);

}  // namespace opweave::routines
