// Finds the runs of instructions that may share a pass over their rows. The order of the instructions stays.
#include <algorithm>
#include <unordered_set>

#include "opweave/call/checks.h"
#include "opweave/graph/schedule.h"
#include "opweave/model/passes.h"

namespace opweave::runtime {
namespace {

/// Bounds the time to plan a pass for new shapes.
constexpr size_t kMaxRowPassNodes = 64;

bool CanShareRows(const Instruction& node, const std::vector<bool>& is_constant) {
  if (node.spec == nullptr || node.repeats != Instruction::Repeats::kNever) return false;
  if (node.routine() == nullptr) return node.spec->is_elementwise() && !node.spec->stores_inputs();
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    const size_t slot = node.inputs[input];
    if (InputRow(node.spec->row(), input).host && slot != Schedule::kAbsent && !is_constant[slot])
      return false;
  }
  return node.routine()->works_by_rows;
}

}  // namespace

void MarkRowPasses(InstructionList& list, const std::vector<bool>& is_constant) {
  const std::span<Instruction> instructions = list.instructions;
  for (size_t first = 0, end = 0; first < instructions.size(); first = end = std::max(end, first + 1)) {
    std::unordered_set<size_t> touched;
    size_t node_count = 0;
    bool has_rows = false;
    for (; end < instructions.size(); ++end) {
      const Instruction& next = instructions[end];
      const std::span<const Instruction> nodes = next.nodes();
      const auto is_shared = [&](size_t slot) {
        return slot != Schedule::kAbsent && !is_constant[slot] && touched.contains(slot);
      };
      node_count += nodes.size();
      if (!std::ranges::all_of(nodes,
                               [&](const Instruction& node) { return CanShareRows(node, is_constant); }) ||
          node_count > kMaxRowPassNodes || (end > first && std::ranges::none_of(next.inputs, is_shared))) {
        break;
      }
      has_rows = has_rows || next.routine() != nullptr;
      touched.insert(next.inputs.begin(), next.inputs.end());
      touched.insert(next.outputs.begin(), next.outputs.end());
    }
    if (has_rows && end > first + 1) instructions[first].row_pass = end - first;
  }
}

}  // namespace opweave::runtime
