// A transposed convolution as one product for each tap, whose rows are input pixels. The direct algorithm has
// a row for each output, and so multiplies zeros where a tap lies beside the input. On an image no larger
// than the kernel, that is most of its work.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// For a transposed convolution with the channels last, and without a residual or a clamp. Each output is one
/// chain of multiply-adds, in the order of the taps.
void RunTapwise(const ops::Context& context, const Convolution& convolution);

}  // namespace opweave::routines
