// Indirect convolution: a GEMM whose left factor is read from the image, through a table of pointers.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// For any convolution, transposed or not, whose filters are not depthwise.
void RunDirect(const ops::Context& context, const Convolution& convolution);

/// Whether each output reads one run of x: the kernel has one tap, or covers the whole image.
bool IsPlainProduct(const Convolution& convolution);

/// How many taps in a row of the kernel it reads as one segment.
int64_t JoinedTaps(const Convolution& convolution);

/// Stores some consecutive pixels of y on this thread, without finishing them. Not for a transposed one.
void ConvolvePixels(const Convolution& convolution, Interval pixels, Interval strips);

/// The same for a plain product, on `rows` rows of `x` that each hold all taps. `y` and the residual start at
/// the first strip.
void ConvolvePointwise(const Filters& filters, Interval strips, const microkernels::Matrix& x, int64_t rows,
                       const microkernels::Matrix& y, const microkernels::StoreOptions& store);

}  // namespace opweave::routines
