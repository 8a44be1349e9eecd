#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "opweave/call/bound_operator.h"
#include "opweave/dispatch/kernel_context.h"
#include "opweave/dispatch/node.h"

namespace opweave::runtime {

/// Lets the nodes of a model share the packed form of a weight.
class PackedWeights {
 public:
  /// No tensor if the operator has no packed form for it.
  Tensor Of(const Tensor& weight, const BoundOperator& bound, const AttributeValue* attributes);

  /// Must be called before a constant's memory is freed, as weights are known by their address.
  void Forget(const Value& constant);

 private:
  using Use = std::tuple<const OperatorRow*, Shape>;

  std::map<const void*, std::map<Use, Tensor>> by_address_;
};

/// A node of an operator that a spec describes. Its errors name the cause; callers add the node.
class SpecNode {
 public:
  using Values = std::span<const Value* const>;
  using InputList = std::array<const Value*, kMaxOperands>;

  struct Kernel {
    KernelContext context;  ///< Keeps the executor alive.
    BoundOperator bound;
  };

  /// `constants` has the value of each input that is the same in every run, and otherwise null.
  SpecNode(std::shared_ptr<const Kernel> kernel, const Node& node, int64_t opset, Values constants,
           PackedWeights& packed);

  void operator()(Values inputs, std::vector<Value>& outputs) const {
    Run(inputs, attributes_.values(), outputs);
  }
  void Run(Values inputs, const AttributeValue* attributes, std::vector<Value>& outputs,
           NodeOptions options = {}) const;

  const BoundOperator& bound() const { return kernel_->bound; }
  const OperatorRow& row() const { return bound().row(); }
  const AttributeBinder& attributes() const { return attributes_; }

  bool holds_inputs() const { return !held_.empty(); }
  bool is_elementwise() const { return bound().IsElementwise(attributes_.values()); }

  /// What a formula's loop reads in one step of a call with this many inputs.
  std::vector<AttributeValue> LoopAttributes(size_t given_inputs, bool is_last_step) const;

  /// The node's inputs as the row lists them: with those that are attributes, and null for any left out.
  Values Completed(Values inputs, InputList& storage) const;

  /// The input that the node has packed, and so never reads; SIZE_MAX if there is none.
  size_t packed_input() const {
    return packed_.element_type() != kUndefinedType ? row().routine->packed_input : SIZE_MAX;
  }

 private:
  /// An input that the node holds itself.
  struct HeldInput {
    size_t position;
    /// A float attribute has a form for each type of float that the first input may have.
    std::vector<Value> forms;
  };

  void ReadAttribute(const std::string& name, const Attribute& value, int64_t opset);
  void CheckInputs(const Node& node, int64_t opset) const;
  void Pack(size_t input, const Tensor& constant, PackedWeights& packed);

  std::shared_ptr<const Kernel> kernel_;
  AttributeBinder attributes_;
  std::vector<HeldInput> held_;
  uint32_t unwanted_ = 0;
  Tensor packed_;
};

}  // namespace opweave::runtime
