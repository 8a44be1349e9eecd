// Divides a group of elementwise nodes into passes over memory, once the types and shapes are known.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "opweave/model/instruction.h"
#include "opweave/pipeline/pipeline.h"

namespace opweave::runtime {

/// Nodes whose results have one shape, as a pipeline; or one node, which runs as it would outside a group.
struct Stage {
  struct Output {
    size_t slot;
    int32_t element_type;
    uint32_t overwrites;  ///< A bit per input that may become this output.
  };

  std::vector<const Instruction*> members = {};
  std::vector<size_t> released = {};
  Shape shape = {};
  std::optional<Pipeline> pipeline = {};
  CpuTuning tuning = {};
  // The slots of the pipeline's values.
  std::vector<size_t> inputs = {};
  std::vector<Output> outputs = {};
  std::vector<size_t> scalars = {};     ///< Schedule::kAbsent for one that is in `defaults`.
  std::vector<uint64_t> defaults = {};  ///< By scalar.
};

/// `values` has the group's inputs, by slot, and the result of its routine, which is in no stage. A node with
/// a smaller result gets an earlier stage, so that it is computed once and not for each element. If the
/// inputs do not suit some node, each node is a stage of its own, so that it reports its own error.
std::vector<Stage> PlanStages(const Instruction& group, std::span<const Value* const> values);

}  // namespace opweave::runtime
