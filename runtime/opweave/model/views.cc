#include "opweave/model/views.h"

#include <algorithm>

namespace opweave::runtime {
namespace {

Strides StridesReadBy(const OperatorRow* row) {
  if (row == nullptr) return Strides::kDense;
  const RoutineRow* routine = row->routine;
  if (routine == nullptr) return Strides::kRows;
  if (routine->is_view || routine->reads_only_shapes) return Strides::kAny;
  if (routine->gives_tiles && routine->takes_strides) return Strides::kMatrices;
  // A view in a sequence would keep all of its source alive.
  if (row->outputs[0].kind != ValueKind::kTensor) return Strides::kDense;
  return routine->takes_strides ? Strides::kRows : Strides::kDense;
}

}  // namespace

std::vector<Strides> FindAllowedStrides(const Graph& graph, const Schedule& schedule,
                                        const Preparation& preparation) {
  std::vector<Strides> by_slot(schedule.slots.size(), Strides::kAny);
  for (const ValueInfo& output : graph.outputs) by_slot[schedule.slots.at(output.name)] = Strides::kDense;
  std::vector<Strides> by_step(schedule.steps.size(), Strides::kDense);
  for (size_t index = schedule.steps.size(); preparation.fuse && index-- > 0;) {
    const Schedule::Step& step = schedule.steps[index];
    by_step[index] = Strides::kAny;
    for (const size_t slot : step.outputs) {
      if (slot != Schedule::kAbsent) by_step[index] = std::min(by_step[index], by_slot[slot]);
    }
    const Node& node = graph.nodes[step.node];
    const DispatchEntry* entry =
        KernelDispatchTable().Find(node.domain, node.op_type, preparation.OpsetOf(node));
    const Strides read = StridesReadBy(entry != nullptr && step.subgraphs.empty() ? entry->row : nullptr);
    for (const size_t slot : step.inputs) {
      if (slot != Schedule::kAbsent) by_slot[slot] = std::min(by_slot[slot], read);
    }
  }
  return by_step;
}

void CopyLongLivedParts(InstructionList& list) {
  std::vector<Instruction>& instructions = list.instructions;
  const Liveness liveness(instructions, list.output_slots);
  std::vector<size_t> allocations_before(instructions.size() + 1);
  std::vector<bool> is_computed(list.slot_count);
  for (size_t index = 0; index < instructions.size(); ++index) {
    allocations_before[index + 1] = allocations_before[index] + (instructions[index].allocates() ? 1 : 0);
    for (const size_t slot : instructions[index].outputs) {
      if (slot != Schedule::kAbsent) is_computed[slot] = true;
    }
  }
  std::vector<size_t> viewed_until(list.slot_count);
  for (size_t index = instructions.size(); index-- > 0;) {
    Instruction& instruction = instructions[index];
    const RoutineRow* routine = instruction.routine();
    if (routine == nullptr || !routine->is_view || instruction.inputs.empty()) continue;
    const size_t source = instruction.inputs[0];
    if (source == Schedule::kAbsent || !is_computed[source]) continue;
    size_t end = index;
    for (const size_t slot : instruction.outputs) {
      if (slot != Schedule::kAbsent) end = std::max({end, liveness.EndOf(slot), viewed_until[slot]});
    }
    end = std::min(end, instructions.size());
    const size_t own_end = liveness.EndOf(source);
    if (!routine->permutes && !routine->reshapes && own_end < end &&
        allocations_before[end] > allocations_before[own_end + 1]) {
      instruction.strides = Strides::kDense;
    } else {
      viewed_until[source] = std::max(viewed_until[source], end);
    }
  }
}

}  // namespace opweave::runtime
