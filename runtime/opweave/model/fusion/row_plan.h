// How neighbouring elementwise nodes and row operators can run together, a few rows at a time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "opweave/model/instruction.h"

namespace opweave::runtime {

struct RowPlan {
  struct Operand {
    enum class Place : uint8_t { kInput, kResult, kScratch };

    Place place;
    size_t slot;
    const Value* from_attribute;  ///< In place of a slot, an input that a node gives as an attribute.
    int32_t element_type;
    Shape shape;
    /// The batch axis that its first axis lines up with. Past the batch, it is the same for every tile.
    size_t first_axis;
    size_t donor = SIZE_MAX;  ///< For a result, an operand that it may be written over.
    size_t buffer = 0;        ///< In the scratch.
  };

  struct Call {
    const Instruction* node;
    BoundOperator bound;
    std::vector<size_t> operands;  ///< The inputs and then the outputs; SIZE_MAX for one that is left out.
    size_t inputs;
  };

  std::vector<const Instruction*> smaller;  ///< Nodes whose results lack some of the batch, and so run first.
  std::vector<Call> calls;
  std::vector<Operand> operands;
  Shape batch;
  size_t cut_axis = 0;  ///< A tile takes one place of the axes before it, and all of those after.
  int64_t tile_length = 1;
  int64_t tiles = 1;
  size_t buffers = 0;
  int64_t buffer_bytes = 0;
  int64_t bytes = 0;  ///< Of the largest value, read and written.
};

/// `values` has the instructions' inputs, by slot. Nothing if they share no rows, if they are so small that
/// they stay in the cache anyway, or if the inputs do not suit some node, which then reports its own error.
std::optional<RowPlan> PlanRows(std::span<const Instruction> instructions,
                                std::span<const Value* const> values);

}  // namespace opweave::runtime
