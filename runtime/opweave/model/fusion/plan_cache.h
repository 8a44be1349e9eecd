#pragma once

#include <list>

#include "opweave/model/fusion/stages.h"
#include "opweave/model/signature.h"

namespace opweave::runtime {

/// The plans of one group. A plan depends on the types and ranks of the inputs, and on which lengths are 0, 1
/// or equal to each other. It serves all shapes of that pattern.
class PlanCache {
 public:
  explicit PlanCache(const Instruction& group);

  /// As PlanStages. Valid until the next call.
  std::span<Stage> StagesFor(std::span<const Value* const> values);

 private:
  struct Plan {
    std::vector<int64_t> pattern;
    std::vector<int64_t> lengths;  ///< Those that the stages have now.
    std::vector<Stage> stages;
  };

  void ReadPattern(std::span<const Value* const> values);

  const Instruction& group_;
  std::vector<size_t> slots_;  ///< Of the values that decide the plan.
  Signature last_shapes_;
  std::list<Plan> plans_;  ///< The latest first.
  std::vector<int64_t> pattern_;
  std::vector<int64_t> lengths_;  ///< The distinct ones above 1, in the order in which they appear.
};

}  // namespace opweave::runtime
