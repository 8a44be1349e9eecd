#include "opweave/routines/pooling/driver.h"

#include "opweave/base/strided_copy.h"
#include "opweave/routines/pooling/planes_in_lanes.h"
#include "opweave/routines/pooling/tiled.h"

namespace opweave::routines {

void RunPool(const ops::Context& context, PoolProblem problem, const runtime::TensorView& x,
             const runtime::TensorView& y) {
  if (y.size() == 0) return;
  problem.window = Simplified(problem.window);
  if (std::ranges::all_of(problem.window.axes, IsPointwise)) return CopyView(x, y, context.TeamFor(y));
  const runtime::Team team = context.TeamForBytes((x.size() + y.size()) *
                                                  static_cast<int64_t>(runtime::ElementSize(x.element_type)));
  if (SuitsPlanesInLanes(problem)) return PoolWithPlanesInLanes(context, problem, x, y, team);
  PoolInTiles(context, problem, x.element_type, x.bytes(), y.bytes(), team);
}

}  // namespace opweave::routines
