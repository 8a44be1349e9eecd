// Convolution of images in any layout and type of float, by whichever algorithm suits their shape.
#pragma once

#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

struct Images {
  runtime::TensorView x;
  runtime::TensorView residual;  ///< Has no type if there is none, and otherwise the shape of y.
  runtime::TensorView y;         ///< Dense and not empty.
  bool are_channels_last;
  bool is_output = true;  ///< Whether y is the call's first output, whose tiles go to its epilogue.
};

/// Fills in the matrices and the consumer of `convolution`, and runs it.
void RunConvolution(const ops::Context& context, Convolution convolution, const Images& images);

}  // namespace opweave::routines
