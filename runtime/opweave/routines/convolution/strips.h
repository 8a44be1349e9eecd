// Runs the microkernel of direct convolution over several strips of the filters.
#pragma once

#include "opweave/routines/convolution/filters.h"

namespace opweave::routines {

/// So many rows of a strip stay in the second-level cache, with as many that are being prefetched.
inline constexpr int64_t kMostStripRows = 512;
/// The most that MultiplyStrips takes in one product.
inline constexpr int64_t kMostSegments = 64;

/// Multiplies the same rows of each strip, and prefetches those that come next. `y` starts at the first
/// strip, and b at row `b_offset`. Here the offsets of the segments count rows.
void MultiplyStrips(const Filters& filters, Interval strips, microkernels::ConvolutionStrip product,
                    const microkernels::Matrix& y, Interval weight_rows, int64_t b_offset);

}  // namespace opweave::routines
