// The short way to run a loop, without the planner.
#pragma once

#include <span>

#include "opweave/base/executor.h"
#include "opweave/base/operator_row.h"

namespace opweave::runtime {

/// Runs one step on copies of the last `count` elements, which are fewer than a step.
void RunPadded(const Loop& loop, LoopCall& call, std::span<const uint8_t> widths, size_t inputs,
               int64_t first, int64_t count);

/// Runs a loop over operands that are each dense or held. `call` has their data, `held`, the attributes, and
/// `align_to`, which must be -1 if an output is also an input. `count` is not 0.
inline void RunDense(const Loop& loop, LoopCall& call, std::span<const uint8_t> widths, size_t inputs,
                     int64_t count) {
  const int64_t rest = call.align_to < 0 || count < loop.step ? count & (loop.step - 1) : 0;
  call.rows = 1;
  call.columns = count - rest;
  call.stream = false;
  call.prefetch = false;
  if (call.columns > 0) loop.run(call);
  if (rest > 0) RunPadded(loop, call, widths, inputs, count - rest, rest);
}

/// The same, cut into `tasks` runs of about equal length. It is for one output, and for fewer than 2^31
/// numbers.
void RunDenseInParallel(const Loop& loop, const LoopCall& call, std::span<const uint8_t> widths,
                        int64_t count, int64_t tasks, Executor& executor);

}  // namespace opweave::runtime
