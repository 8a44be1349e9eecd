#include "opweave/routines/resampling/picking.h"
#include "opweave/routines/resampling/resize.h"

namespace opweave::routines {

void ResizeToNearest(const ops::Context& context, const ResizeProblem& problem) {
  PickAlongAxes(
      context, problem.x, problem.y, [&](size_t axis) { return problem.axes[axis].Changes(); },
      [&](size_t axis, int64_t out) { return problem.axes[axis].NearestTo(problem.options, out); });
}

}  // namespace opweave::routines
