#pragma once

#include <memory>
#include <unordered_set>

#include "opweave/graph/symbols.h"
#include "opweave/graph/typed_graph.h"

namespace opweave::graph {

/// An operator for a new node. Its opset may be later than the model's.
struct Operator {
  const char* op_type;
  int64_t opset;
  const char* domain = "";
};

/// Owns the typed graph of a model. Every change goes through it, so that uses and facts stay true.
class Editor {
 public:
  /// Both arguments must outlive it.
  Editor(const std::map<std::string, int64_t>& opsets, runtime::NodePreparer& preparer)
      : opsets_(opsets), preparer_(preparer) {}

  Graph& main() const { return *main_; }
  Symbols& symbols() { return symbols_; }
  const Symbols& symbols() const { return symbols_; }
  const runtime::KernelContext& context() const { return preparer_.context(); }

  /// Keeps UnusedName from giving this one.
  void Reserve(const std::string& name) { names_.insert(name); }
  std::string UnusedName(const std::string& stem);
  Node& Insert(Graph& graph, std::list<Node>::iterator before, runtime::Node source,
               const std::vector<Value*>& inputs, std::vector<Value*> outputs);

  /// Whether this build has that operator for that type, and no user's kernel replaces it.
  static bool Offers(const Operator& op, int32_t element_type);
  /// An initializer of the node's graph.
  Value* Constant(const Node& beside, Tensor tensor);
  /// Adds a node in front of another, and infers its outputs.
  const std::vector<Value*>& EmitMany(Node& before, const Operator& op, const std::vector<Value*>& inputs,
                                      Attributes attributes, size_t outputs);
  Value* Emit(Node& before, const Operator& op, const std::vector<Value*>& inputs,
              Attributes attributes = {}) {
    return EmitMany(before, op, inputs, std::move(attributes), 1)[0];
  }
  /// Replaces a node's operator, inputs and attributes, and keeps its outputs. What only the old inputs
  /// needed is removed. If the node takes over the work of `named_after`, it takes its name too, for errors.
  void Redefine(Node& node, const Operator& op, const std::vector<Value*>& inputs, Attributes attributes = {},
                const Node* named_after = nullptr);
  /// Replaces all uses of a value by an equal one. Returns false, and does nothing, for a graph's output.
  bool Replace(Value& old, Value& equal);
  /// Constant folding: turns a node's outputs, which must all be constant, into initializers.
  void Fold(Node& node);
  /// Also removes what only this node needed. Returns whether it was dead.
  bool RemoveIfDead(Node& node);

 private:
  /// Finds the node's opset and prepares its kernel, if it can.
  void Resolve(Node& node);

  const std::map<std::string, int64_t>& opsets_;
  runtime::NodePreparer& preparer_;
  std::unique_ptr<Graph> main_ = std::make_unique<Graph>();
  Symbols symbols_;
  std::unordered_set<std::string> names_;
  size_t made_names_ = 0;
};

}  // namespace opweave::graph
