#include <algorithm>
#include <map>

#include "opweave/graph/shape_arithmetic.h"
#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

/// f(constants) = a constant. That includes the lengths of a shape that are known.
Verdict FoldSmallConstant(Editor& editor, Node& node) {
  if (!std::ranges::all_of(node.outputs, [](const Value* output) {
        return output == nullptr || output->facts.constant() != nullptr;
      }))
    return {};
  editor.Fold(node);
  return Changed("computed once");
}

/// Reshape(x, [Shape(x)[0], 12, 64]) = Reshape(x, [0, 12, 64])
Verdict CopyLengthsInReshape(Editor& editor, Node& node) {
  if (!node.Is("Reshape") || node.input(0) == nullptr || node.input(1) == nullptr ||
      !node.inputs[1]->facts.is_symbolic)
    return {};
  const Shape before = node.inputs[0]->facts.shape.value_or(Shape());
  Shape asked = graph::ElementsOf(node, 1).value_or(Shape{0});
  for (size_t axis = 0; axis < asked.size(); ++axis) {
    const bool is_copy = axis < before.size() && asked[axis] == graph::AsElement(before[axis]);
    if (!is_copy && (asked[axis] == 0 || graph::IsSymbolCode(asked[axis]))) return {};
    if (is_copy) asked[axis] = 0;
  }
  editor.Redefine(node, {"Reshape", node.opset}, {node.inputs[0], editor.Constant(node, ListOf(asked))});
  return Changed("given a constant shape");
}

/// Two tensors that hold the same lengths are one.
class EqualLengths {
 public:
  Verdict Share(Editor& editor, Node& node) {
    Value* value = node.outputs.size() == 1 ? node.outputs[0] : nullptr;
    if (value == nullptr || !value->facts.is_symbolic) return {};
    const std::span elements = value->facts.elements.values<int64_t>();
    if (std::ranges::count(elements, graph::kUnknownElement) > 0) return {};
    Value*& first = first_[{node.graph, value->facts.elements.shape(), {elements.begin(), elements.end()}}];
    if (first != nullptr && !first->producer->is_removed && editor.Replace(*value, *first))
      return Changed("replaced by an earlier value with the same lengths");
    first = value;
    return {};
  }

 private:
  std::map<std::tuple<const graph::Graph*, Shape, Shape>, Value*> first_;
};

}  // namespace

Rule SimplifyShapeArithmetic() {
  return [lengths = EqualLengths()](Editor& editor, Node& node) mutable {
    if (!node.is_built_in) return Verdict();
    Verdict verdict = FoldSmallConstant(editor, node);
    if (!verdict.is_change) verdict = lengths.Share(editor, node);
    return verdict.is_change ? verdict : CopyLengthsInReshape(editor, node);
  };
}

}  // namespace opweave::passes
