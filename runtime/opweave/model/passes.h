// What is done to a graph's instructions once, at load. None of it changes a bit of any result.
#pragma once

#include "opweave/model/instruction.h"

namespace opweave::runtime {

struct InstructionList {
  size_t slot_count;
  std::vector<size_t> output_slots;
  std::vector<Instruction> instructions = {};
};

void DropDeadNodes(InstructionList& list);

/// Marks the nodes that depend only on constants and on the shapes of other values.
void MarkShapeArithmetic(InstructionList& list, std::vector<bool> is_constant);

/// Replaces connected elementwise nodes by groups, each with the routine before it, such as a matrix
/// product, if that gives tiles and nothing else needs its result.
void GroupElementwiseNodes(InstructionList& list);

/// Sets Instruction::row_pass. `is_constant` is by slot.
void MarkRowPasses(InstructionList& list, const std::vector<bool>& is_constant);

/// Sets Instruction::released, disposable and read_once. It must come last.
void PlanReleases(InstructionList& list);

}  // namespace opweave::runtime
