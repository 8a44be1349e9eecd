#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "opweave/dispatch/node_preparer.h"

namespace opweave::runtime {

/// A node, or a group of nodes, with its kernel. Values are numbered by slot.
struct Instruction {
  /// When a run can keep what the last one computed.
  enum class Repeats : uint8_t { kNever, kWithSameShapes, kWithSameInputs };

  bool is_group() const { return !members.empty(); }
  /// The members of a group, or else this instruction alone.
  std::span<const Instruction> nodes() const { return is_group() ? members : std::span(this, 1); }

  /// Whether it takes new memory of some size, unlike a view or arithmetic on shapes.
  bool allocates() const {
    return repeats == Repeats::kNever && (routine() == nullptr || !routine()->is_view);
  }
  /// Null unless a routine runs the node.
  const RoutineRow* routine() const { return spec != nullptr ? spec->row().routine : nullptr; }

  const Node* node = nullptr;
  size_t number = 0;  ///< The node's position in its graph.
  ValueFunction run = {};
  const SpecNode* spec = nullptr;  ///< What `run` holds, if the operator has a spec.
  std::vector<size_t> inputs = {};
  std::vector<size_t> outputs = {};
  std::vector<size_t> released = {};  ///< Slots that no later instruction and no graph output needs.
  uint32_t read_once = 0;             ///< A bit per input of the model whose elements no other node reads.
  uint32_t disposable = 0;            ///< A bit per input that is in `released`.
  Strides strides = Strides::kDense;
  /// For runs in which these inputs of the model keep their initializers, the node with those prepacked.
  std::vector<size_t> defaulted = {};
  std::shared_ptr<const SpecNode> with_defaults = {};
  Repeats repeats = Repeats::kNever;
  /// Of a group: elementwise nodes in an order in which they can run, perhaps after a routine that gives
  /// tiles.
  std::vector<Instruction> members = {};

  /// How many instructions, from this one on, may run together a few rows at a time; or 0.
  size_t row_pass = 0;
};

/// A bit for each of the first inputs that is in `released`.
uint32_t DisposableInputs(const std::vector<size_t>& inputs, const std::vector<size_t>& released);

}  // namespace opweave::runtime
