// Runs the blocks of a plan, on one thread or many.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/elementwise/plan.h"

namespace opweave::runtime {

/// Plans and runs a pass. With no executor it stays on the calling thread.
void RunPass(const Pass& pass, const ElementwiseTuning& tuning, Executor* executor);

/// The operand whose accesses a loop should align: the widest that advances, and an output among equals.
/// Streaming stores need an aligned output.
inline int32_t OperandToAlign(const LoopCall& call, const int64_t* width, size_t input_count,
                              size_t operand_count) {
  int32_t best = -1;
  for (size_t operand = call.stream ? input_count : 0; operand < operand_count; ++operand) {
    if ((call.held >> operand & 1U) == 0 && (best < 0 || width[operand] >= width[best])) {
      best = static_cast<int32_t>(operand);
    }
  }
  return best;
}

}  // namespace opweave::runtime
