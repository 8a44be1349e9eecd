#include "opweave/routines/pooling/planes_in_lanes.h"

#include "opweave/microkernels/pooling.h"
#include "opweave/routines/pooling/tiled.h"
#include "opweave/routines/transposition.h"

namespace opweave::routines {

bool SuitsPlanesInLanes(const PoolProblem& problem) {
  const SlidingWindow& window = problem.window;
  const bool are_far_apart = window.axes[2].stride > microkernels::kWidestWindowStep && window.taps() > 1;
  // With a lane for each window, the loads of most taps straddle two cache lines.
  const bool is_long = window.axes[2].kernel >= 16;
  const int64_t most_pixels = are_far_apart || is_long ? 4096 : window.axes[2].output < 8 ? 512 : 0;
  return problem.channels == 1 && problem.planes >= 16 && window.input_pixels() > 0 &&
         std::max(window.input_pixels(), window.output_pixels()) <= most_pixels;
}

void PoolWithPlanesInLanes(const ops::Context& context, const PoolProblem& problem,
                           const runtime::TensorView& x, const runtime::TensorView& y,
                           const runtime::Team& team) {
  using microkernels::Matrix;
  using runtime::DivideUp;
  const int64_t inputs = problem.window.input_pixels();
  const int64_t outputs = problem.window.output_pixels();
  const Matrix source(x.data, x.element_type, inputs);
  const Matrix target(y.data, y.element_type, outputs);
  const int64_t most_planes =
      runtime::RoundUp(DivideUp(kPoolTileBytes, (inputs + outputs) * source.width), 64 / source.width);
  team.ForRanges(DivideUp(problem.planes, most_planes), [&](int64_t begin, int64_t end) {
    const auto memory = context.Scratch<std::byte>((inputs + outputs) * most_planes * source.width);
    for (int64_t first = begin * most_planes; first < std::min(end * most_planes, problem.planes);
         first += most_planes) {
      const int64_t planes = std::min(most_planes, problem.planes - first);
      const Matrix image(memory.data(), x.element_type, planes);
      const Matrix pooled = image.From(inputs);
      CopyTransposing(source.From(first), image.Transposed(), planes, inputs, context.instruction_set());
      const PoolProblem part{problem.pooling, problem.window, 1, planes};
      PoolInTiles(context, part, x.element_type, image.data, pooled.data, {});
      CopyTransposing(pooled.Transposed(), target.From(first), planes, outputs, context.instruction_set());
    }
  });
}

}  // namespace opweave::routines
