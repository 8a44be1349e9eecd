#include <algorithm>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

bool OnlyReshapes(const Node* node) {
  return node != nullptr && node->is_built_in && node->routine() != nullptr && node->routine()->reshapes &&
         node->input(0) != nullptr;
}

/// Transpose(Transpose(x, p), q) = Transpose(x, p[q])
Verdict ComposeTransposes(Editor& editor, Node& node) {
  const Node* earlier = node.inputs[0]->producer;
  const std::optional<Shape> first = PermutationOf(earlier);
  std::optional<Shape> order = PermutationOf(&node);
  if (!first || !order) return {};
  for (int64_t& axis : *order) axis = (*first)[axis];
  editor.Redefine(node, {"Transpose", node.opset}, {earlier->inputs[0]}, {{"perm", *order}});
  return Changed("merged with the Transpose before it");
}

/// Reshape(Reshape(x, a), b) = Reshape(x, b), unless b copies a length
Verdict ComposeReshapes(Editor& editor, Node& node) {
  const Node* earlier = node.inputs[0]->producer;
  if (!node.Is("Reshape") || node.input(1) == nullptr || !OnlyReshapes(earlier)) return {};
  if (node.Attribute("allowzero").integer == 0 &&
      std::ranges::count(node.Integers(1).value_or(Shape{0}), 0) > 0)
    return {};
  editor.Redefine(node, {"Reshape", node.opset}, {earlier->inputs[0], node.inputs[1]},
                  node.source.attributes);
  return Changed("merged with the reshaping before it");
}

bool ChangesNothing(const Node& node) {
  const graph::Facts& before = node.inputs[0]->facts;
  const graph::Facts& after = node.outputs[0]->facts;
  if (node.Is("Identity")) return true;
  if (node.Is("Cast") || node.Is("CastLike"))
    return before.element_type != runtime::kUndefinedType && before.element_type == after.element_type;
  if (const std::optional<Shape> order = PermutationOf(&node)) return std::ranges::is_sorted(*order);
  return (OnlyReshapes(&node) || node.Is("Expand")) && before.shape && before.shape == after.shape;
}

}  // namespace

Verdict CancelMovement(Editor& editor, Node& node) {
  if (!node.is_built_in || node.input(0) == nullptr || node.outputs.size() != 1 || node.outputs[0] == nullptr)
    return {};
  Verdict verdict = ComposeTransposes(editor, node);
  if (!verdict.is_change) verdict = ComposeReshapes(editor, node);
  return ChangesNothing(node) && editor.Replace(*node.outputs[0], *node.inputs[0])
             ? Changed("removed, as it changes nothing")
             : verdict;
}

}  // namespace opweave::passes
