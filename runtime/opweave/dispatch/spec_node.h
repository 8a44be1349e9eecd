#pragma once

#include <memory>
#include <span>
#include <vector>

#include "opweave/call/bound_operator.h"
#include "opweave/dispatch/kernel_context.h"
#include "opweave/dispatch/node.h"
#include "opweave/dispatch/prepared_states.h"

namespace opweave::runtime {

/// A node of an operator that a spec describes. Its errors name the cause; callers add the node.
class SpecNode {
 public:
  using Values = std::span<const Value* const>;
  using InputList = SmallArray<const Value*, kMaxOperands>;

  struct Kernel {
    KernelContext context;  ///< Keeps the executor alive.
    BoundOperator bound;
  };

  /// `constants` has the value of each input that is the same in every run, and otherwise null. `disposable`
  /// has a bit for each that nothing else will read.
  SpecNode(std::shared_ptr<const Kernel> kernel, const Node& node, int64_t opset, Values constants,
           uint32_t disposable, PreparedStates& states);

  void operator()(Values inputs, std::vector<Value>& outputs) const {
    Run(inputs, attributes_.values(), outputs);
  }
  void Run(Values inputs, const AttributeValue* attributes, std::vector<Value>& outputs,
           NodeOptions options = {}) const;

  const BoundOperator& bound() const { return kernel_->bound; }
  const OperatorRow& row() const { return bound().row(); }
  const AttributeBinder& attributes() const { return attributes_; }

  bool stores_inputs() const { return !stored_inputs_.empty(); }
  bool is_elementwise() const { return bound().IsElementwise(attributes_.values()); }

  /// What a formula's loop reads in one step of a call with this many inputs.
  std::vector<AttributeValue> LoopAttributes(size_t given_inputs, bool is_last_step) const;

  /// The node's inputs as the row lists them: with those that are attributes, and null for any left out.
  /// `storage` is as long as the row's inputs or the node's, whichever are more.
  Values Completed(Values inputs, std::span<const Value*> storage) const;

  /// An input that the node gives as an attribute, or null.
  const Value* AttributeInput(size_t position, int32_t first_type) const;

  /// The inputs that are prepacked into the node's state, and so are never read.
  List<size_t> prepacked_inputs() const {
    return state_ != nullptr ? row().routine->prepacked_inputs : List<size_t>();
  }

 private:
  /// An input that the node stores itself: an attribute, or the placeholder of a prepacked constant.
  struct StoredInput {
    size_t position;
    /// A float attribute has a form for each type of float that the first input may have.
    std::vector<Value> forms;
  };

  void ReadAttribute(const std::string& name, const Attribute& value, int64_t opset);
  void CheckInputs(const Node& node, int64_t opset) const;
  void Prepare(const Node& node, Values constants, uint32_t disposable, PreparedStates& states);

  std::shared_ptr<const Kernel> kernel_;
  AttributeBinder attributes_;
  std::vector<StoredInput> stored_inputs_;
  uint32_t unwanted_ = 0;
  std::shared_ptr<const void> state_;
};

}  // namespace opweave::runtime
