// Runs a modifier's graph without ever making a tensor of the scores' size.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "opweave/base/modifier.h"
#include "opweave/model/frame.h"

namespace opweave::runtime {

/// Why a modifier cannot be applied tile by tile.
struct Obstacle {
  std::string reason;
};

/// How a large value would be computed. Its own tensor has a type and a shape, but no elements.
struct Deferred {
  enum class Kind {
    kScores,
    kElementwise,  ///< Output number `output` of `kernel`.
    kView,         ///< Its one input, with the axes of `source_axes`.
    kLookup,       ///< A Gather along `axis` from a table that exists, by its second input.
  };

  Kind kind;
  std::vector<const Value*> inputs = {};
  const SpecNode* kernel = nullptr;
  size_t output = 0;
  std::vector<int> source_axes = {};  ///< For each axis, the input's axis, or -1 for one that only repeats.
  size_t axis = 0;
  bool reads_scores = false;
  size_t depth = 0;

  /// The node and its arguments, in case some other node needs the whole value after all.
  const Instruction* instruction = nullptr;
  std::vector<const Value*> arguments = {};
  const Value* computed = nullptr;
};

/// Computes the small values of a graph whose one input is the scores, and defers the large ones. Throws
/// Obstacle if a node needs all the scores at once.
class DeferredRun {
 public:
  DeferredRun(const Program& program, Program::Values captured, const TileGeometry& geometry,
              const KernelContext& context);

  /// The graph's output, in the geometry's tile type.
  const Value* result() const { return result_; }

  /// Null for a value that has been computed.
  const Deferred* Find(const Value* value) const;

 private:
  using Arguments = std::vector<const Value*>;

  /// The node's outputs, deferred if possible and otherwise computed.
  Arguments Visit(const Instruction& instruction, const Arguments& arguments);
  /// Each of these returns the node's outputs, or none if it cannot defer them.
  Arguments TryElementwise(const SpecNode& node, const Arguments& inputs);
  Arguments TryReshape(const Instruction& instruction, const Arguments& arguments);
  Arguments TryTranspose(const Arguments& inputs);
  Arguments TryExpand(const Value* input, const Value* asked);
  Arguments TryConstantOfShape(const Arguments& inputs);
  Arguments TryGather(const SpecNode& node, const Arguments& inputs);
  Arguments TryTrilu(const SpecNode& node, const Arguments& inputs);

  Arguments Execute(const Instruction& instruction, const Arguments& arguments);
  Arguments Compute(const Instruction& instruction, Arguments arguments);
  const Value* Computed(const Value* value, const Instruction& user);
  const Value* Defer(int32_t type, Dims shape, Deferred deferred);
  const Value* Keep(Value value) { return &values_.emplace_back(std::move(value)); }

  /// Defers a node that the graph does not have.
  const Value* Apply(const char* op_type, const Arguments& inputs, Attributes attributes = {});
  const Value* InType(const Value* value, int32_t type);

  /// Whether float32 would compute this integer exactly, as it does the distance from a query to a key.
  bool IsSmallInteger(const Value* value, int depth) const;
  /// Such an integer, with its small operands converted rather than its large result.
  const Value* InFloat32(const Value* value);

  bool IsLarge(Dims shape) const { return CheckedElementCount(shape) > small_size_; }

  int64_t small_size_;
  NodePreparer preparer_;
  std::deque<ValueFunction> added_kernels_;
  std::deque<Value> values_;
  std::unordered_map<const Value*, Deferred> deferred_;
  const Value* result_;
};

}  // namespace opweave::runtime
