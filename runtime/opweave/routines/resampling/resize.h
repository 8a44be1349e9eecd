// Resizes any axes of a dense tensor.
#pragma once

#include <span>

#include "opweave/routines/resampling/resize_axis.h"

namespace opweave::routines {

/// `axes` has one entry for each of the tensors', in their order. No axis that changes is longer than
/// kMostPlaces, and `y` is not empty.
struct ResizeProblem {
  ResizeOptions options;
  std::span<const ResizeAxis> axes;
  bool is_channels_last;
  runtime::TensorView x;
  runtime::TensorView y;
};

/// Both leave the outputs that are extrapolated to the caller.
void ResizeToNearest(const ops::Context& context, const ResizeProblem& problem);

/// Linear and cubic, one axis after another. Their order is the same in both layouts, and so are the bits. At
/// least one axis must change.
void ResizeWithFilter(const ops::Context& context, const ResizeProblem& problem);

/// The same in one pass, for a linear filter that shrinks two neighbouring axes and skips most columns. For
/// any other it returns false.
bool TryResizingSparsely(const ops::Context& context, const ResizeProblem& problem);

}  // namespace opweave::routines
