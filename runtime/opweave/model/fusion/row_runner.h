#pragma once

#include "opweave/model/frame.h"
#include "opweave/model/fusion/row_plan.h"

namespace opweave::runtime {

/// Runs one row pass of a frame.
class RowRunner {
 public:
  RowRunner(std::span<const Instruction> instructions, Frame& frame);

  /// False, with nothing done, if the instructions are to run one by one.
  bool TryRun(Profiler& profiler);

 private:
  void Bind(const RowPlan& plan);
  void RunTiles(const RowPlan& plan, int64_t begin, int64_t end) const;

  std::span<const Instruction> instructions_;
  Frame& frame_;
  std::vector<size_t> inputs_;  ///< Slots.
  Signature last_shapes_;
  std::optional<RowPlan> plan_;
  std::vector<TensorView> whole_;  ///< By operand, in the run in progress.
};

}  // namespace opweave::runtime
