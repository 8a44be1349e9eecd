// The graph that passes work on. Its values know their types and shapes as far as those can be proven.
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opweave/dispatch/node_preparer.h"
#include "opweave/onnx/model.h"
#include "opweave/op/dims.h"

namespace opweave::graph {

using runtime::Attributes;
using runtime::Dims;
using runtime::Shape;
using runtime::Tensor;

struct Graph;
struct Node;

/// What holds of a value in every run that succeeds. Nothing is known of a sequence or an optional.
struct Facts {
  const Tensor* constant() const { return has_elements() && !is_symbolic ? &elements : nullptr; }
  bool has_elements() const { return elements.element_type() != runtime::kUndefinedType; }
  /// -1 if it is unknown.
  int64_t rank() const { return shape ? std::ssize(*shape) : -1; }

  int32_t element_type = runtime::kUndefinedType;
  std::optional<Shape> shape = {};  ///< Each length is a number or a symbol, as op/dims.h describes.
  Tensor elements = {};             ///< Dense, if they are known.
  bool is_symbolic = false;         ///< Whether some of them stand for lengths; see graph/symbols.h.
};

struct Use {
  Node* node;
  size_t input;
};

struct Value {
  bool has_initializer() const { return initializer.element_type() != runtime::kUndefinedType; }
  bool is_needed() const { return !uses.empty() || is_output; }
  /// The one node that reads it, once, if nothing else needs it.
  Node* only_reader() const { return uses.size() == 1 && !is_output ? uses[0].node : nullptr; }

  std::string name;  ///< No graph around this one has another value of that name.
  Graph* graph;
  Facts facts = {};
  Node* producer = nullptr;
  Tensor initializer = {};
  std::vector<Use> uses = {};  ///< Those in subgraphs too.
  bool is_input = false;
  bool is_output = false;  ///< Of its own graph or of a subgraph.
};

/// An input or output of a graph.
struct Port {
  runtime::ValueInfo declared;
  Value* value;
};

struct Node {
  /// Whether this is a well-formed node of ONNX's operator of that name, and no user's kernel replaces it.
  bool Is(std::string_view op_type) const {
    return is_built_in && source.op_type == op_type && source.domain.empty();
  }
  /// Null for one that is left out.
  Value* input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  /// The elements of an input, which older opsets may give as an attribute. Empty unless it is a constant
  /// list.
  std::optional<Shape> Integers(size_t index) const;
  /// An attribute of a node that has a spec, or its default.
  const runtime::AttributeValue& Attribute(std::string_view name) const;
  /// Null unless the node itself gives that attribute, as a T.
  template <class T>
  const T* FindAttribute(std::string_view name) const {
    const auto found = source.attributes.find(name);
    return found != source.attributes.end() ? std::get_if<T>(&found->second) : nullptr;
  }
  const runtime::SpecNode* spec() const { return kernel.target<runtime::SpecNode>(); }
  /// The traits of the routine that runs the node. Null if it has no spec, or is an elementwise formula.
  const runtime::RoutineRow* routine() const { return spec() != nullptr ? spec()->row().routine : nullptr; }
  /// Null if there is none of that name.
  Graph* Body(std::string_view name) const;

  runtime::Node source;  ///< Its names of inputs and outputs may be stale, and its graphs are empty.
  int64_t opset = 0;
  Graph* graph = nullptr;
  std::list<Node>::iterator place = {};
  std::vector<Value*> inputs = {};
  std::vector<size_t> use_places = {};  ///< For each input, this node's place among its uses.
  std::vector<Value*> outputs = {};     ///< Null for one that is left out.
  std::vector<std::pair<std::string, std::unique_ptr<Graph>>> bodies = {};
  runtime::ValueFunction kernel = {};  ///< Empty unless the node has a spec and fits it.
  bool is_built_in = false;
  bool is_removed = false;  ///< It stays in its list, which a pass may be walking.
};

struct Graph {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::list<Node> nodes;  ///< In an order in which they can run.
  std::deque<Value> values;
};

/// The elements of a constant of int32 or int64 with one axis at most.
std::optional<Shape> IntegersOf(const Tensor* constant);

}  // namespace opweave::graph
