#include "opweave/model/passes.h"

#include <algorithm>

#include "opweave/graph/schedule.h"

namespace opweave::runtime {
namespace {

std::vector<bool> GraphOutputs(const InstructionList& list) {
  std::vector<bool> is_output(list.slot_count);
  for (const size_t slot : list.output_slots) is_output[slot] = true;
  return is_output;
}

void MarkInputsReadOnce(InstructionList& list) {
  // A result counts as read, since it may be a view of something that others read.
  std::vector<size_t> reads(list.slot_count + 1);
  const auto count = [&](const std::vector<size_t>& slots) {
    for (const size_t slot : slots) ++reads[std::min(slot, list.slot_count)];
  };
  count(list.output_slots);
  for (const Instruction& instruction : list.instructions) {
    if (instruction.routine() == nullptr || !instruction.routine()->reads_only_shapes)
      count(instruction.inputs);
    count(instruction.outputs);
  }
  for (Instruction& instruction : list.instructions) {
    for (size_t input = 0; input < std::min(instruction.inputs.size(), kMaxOperands); ++input) {
      const size_t slot = instruction.inputs[input];
      if (slot != Schedule::kAbsent && reads[slot] == 1) instruction.read_once |= 1U << input;
    }
  }
}

}  // namespace

uint32_t DisposableInputs(const std::vector<size_t>& inputs, const std::vector<size_t>& released) {
  uint32_t bits = 0;
  for (size_t input = 0; input < std::min(inputs.size(), kMaxOperands); ++input) {
    if (std::find(released.begin(), released.end(), inputs[input]) != released.end()) bits |= 1U << input;
  }
  return bits;
}

void DropDeadNodes(InstructionList& list) {
  std::vector<bool> needed = GraphOutputs(list);
  std::vector<Instruction> live;
  for (auto instruction = list.instructions.rbegin(); instruction != list.instructions.rend();
       ++instruction) {
    if (std::none_of(instruction->outputs.begin(), instruction->outputs.end(),
                     [&](size_t slot) { return slot != Schedule::kAbsent && needed[slot]; }))
      continue;
    for (const size_t slot : instruction->inputs) {
      if (slot != Schedule::kAbsent) needed[slot] = true;
    }
    live.push_back(std::move(*instruction));
  }
  std::reverse(live.begin(), live.end());
  list.instructions = std::move(live);
}

void MarkShapeArithmetic(InstructionList& list, std::vector<bool> is_constant) {
  std::vector<bool> repeats = std::move(is_constant);
  for (Instruction& instruction : list.instructions) {
    const RoutineRow* routine = instruction.routine();
    if (instruction.spec == nullptr || (routine != nullptr && routine->is_random)) continue;
    if (routine != nullptr && routine->reads_only_shapes && instruction.inputs[0] != Schedule::kAbsent) {
      instruction.repeats = Instruction::Repeats::kWithSameShapes;
    } else if (std::all_of(instruction.inputs.begin(), instruction.inputs.end(),
                           [&](size_t slot) { return slot == Schedule::kAbsent || repeats[slot]; })) {
      instruction.repeats = Instruction::Repeats::kWithSameInputs;
    } else {
      continue;
    }
    for (const size_t slot : instruction.outputs) {
      if (slot != Schedule::kAbsent) repeats[slot] = true;
    }
  }
}

void PlanReleases(InstructionList& list) {
  MarkInputsReadOnce(list);
  const Liveness liveness(list.instructions, list.output_slots);
  for (size_t index = 0; index < list.instructions.size(); ++index) {
    Instruction& instruction = list.instructions[index];
    instruction.released = liveness.ReleasedBy(index, instruction);
    instruction.disposable = DisposableInputs(instruction.inputs, instruction.released);
  }
}

}  // namespace opweave::runtime
