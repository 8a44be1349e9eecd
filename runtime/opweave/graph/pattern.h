// Matches trees of nodes. A pattern is a function from a value to whether it matches, which fills in the
// variables that it was made with. Those mean nothing after a match that failed.
#pragma once

#include "opweave/graph/typed_graph.h"

namespace opweave::graph {

/// A constant of one element, as a number.
std::optional<double> NumberIn(const Value* value);

/// The node that computes a value, if it is ONNX's `op_type`.
inline Node* ProducerIf(const Value* value, std::string_view op_type) {
  return value != nullptr && value->producer != nullptr && value->producer->Is(op_type) ? value->producer
                                                                                        : nullptr;
}

/// The only node that needs a value, if it is ONNX's `op_type` and in the value's graph.
inline Node* ReaderIf(const Value* value, std::string_view op_type) {
  Node* reader = value != nullptr ? value->only_reader() : nullptr;
  return reader != nullptr && reader->Is(op_type) && reader->graph == value->graph ? reader : nullptr;
}

/// The input of a node with two that is not this one.
inline Value* OtherInput(const Node& node, const Value* one) {
  return node.inputs[node.inputs[0] == one ? 1 : 0];
}

namespace pattern {

inline auto Any(Value*& found) {
  return [&found](Value* value) { return (found = value) != nullptr; };
}

/// The value that a variable holds when this is tried.
inline auto Same(Value* const& expected) {
  return [&expected](const Value* value) { return value == expected; };
}

/// A constant of one element. It may have any rank, which the rule must check.
inline auto Number(double expected, Value*& found) {
  return [expected, &found](Value* value) { return NumberIn(found = value) == expected; };
}

template <class... Patterns>
auto OneOf(Patterns... patterns) {
  return [=](Value* value) { return (patterns(value) || ...); };
}

/// The result of a node whose first inputs match.
template <class... Patterns>
auto Op(std::string_view op_type, Patterns... patterns) {
  return [=](Value* value) {
    const Node* node = ProducerIf(value, op_type);
    size_t input = 0;
    return node != nullptr && (patterns(node->input(input++)) && ...);
  };
}

/// The same with the two inputs in either order.
template <class First, class Second>
auto Commutative(std::string_view op_type, First first, Second second) {
  return [=](Value* value) {
    const Node* node = ProducerIf(value, op_type);
    return node != nullptr && ((first(node->input(0)) && second(node->input(1))) ||
                               (first(node->input(1)) && second(node->input(0))));
  };
}

/// Also notes the value that matched.
template <class Pattern>
auto Named(Value*& found, Pattern pattern) {
  return [&found, pattern](Value* value) { return pattern(found = value); };
}

}  // namespace pattern

}  // namespace opweave::graph
