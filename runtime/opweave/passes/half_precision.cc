#include <map>
#include <memory>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

/// Whether it is a formula from a 16-bit float to the same, of which this build has a float32 form.
bool ComputesInHalves(const Node& node) {
  if (!node.is_built_in || node.spec() == nullptr || node.outputs.size() != 1 || node.outputs[0] == nullptr)
    return false;
  const runtime::OperatorRow& row = node.spec()->row();
  const int32_t type = node.outputs[0]->facts.element_type;
  const auto has_result_type = [&row](const runtime::OperandRow& input) {
    return std::string_view(input.type) == row.outputs[0].type;
  };
  const auto is_known = [](const Value* input) {
    return input == nullptr || input->facts.element_type != runtime::kUndefinedType;
  };
  // CastLike's rounding is what the model asks for.
  const Value* first = node.inputs.empty() ? nullptr : node.inputs[0];
  if (first == nullptr || (first->facts.element_type != type && first->facts.element_type != runtime::kBool))
    return false;
  return (type == runtime::kFloat16 || type == runtime::kBfloat16) &&
         (node.spec()->is_elementwise() || (row.routine != nullptr && row.routine->is_row_formula)) &&
         std::ranges::any_of(row.inputs, has_result_type) && std::ranges::all_of(node.inputs, is_known) &&
         Editor::Offers({row.name, node.opset, row.domains[0]}, runtime::kFloat32);
}

}  // namespace

/// g(f(x)) = narrow(g(f(widen(x)))), for formulas f and g on 16-bit floats
Rule KeepFloat32BetweenFormulas() {
  /// For each graph, the float32 form of a value; and whether that is the one that was computed.
  using Widened = std::map<std::pair<const graph::Graph*, const Value*>, std::pair<Value*, bool>>;
  return [widened = std::make_shared<Widened>()](Editor& editor, Node& node) -> Verdict {
    if (!ComputesInHalves(node)) return {};
    const auto is_computed_wide = [&](const Value* input) {
      const auto found = widened->find({node.graph, input});
      return found != widened->end() && found->second.second;
    };
    const auto goes_on = [&](const graph::Use& use) {
      return use.node->graph == node.graph && ComputesInHalves(*use.node);
    };
    if (std::ranges::none_of(node.inputs, is_computed_wide) &&
        std::ranges::none_of(node.outputs[0]->uses, goes_on))
      return {};
    constexpr Operator kCast{"Cast", 13};
    const int32_t narrow = node.outputs[0]->facts.element_type;
    if (!Editor::Offers(kCast, narrow) || !Editor::Offers(kCast, runtime::kFloat32))
      return LeftAlone(kNoKernel);

    std::vector<Value*> inputs = node.inputs;
    for (Value*& input : inputs) {
      if (input == nullptr || input->facts.element_type != narrow) continue;
      Value*& wide = (*widened)[{node.graph, input}].first;
      if (wide == nullptr) wide = editor.Emit(node, kCast, {input}, {{"to", int64_t{runtime::kFloat32}}});
      input = wide;
    }
    const runtime::OperatorRow& row = node.spec()->row();
    Value* result = editor.Emit(node, {row.name, node.opset, row.domains[0]}, inputs, node.source.attributes);
    (*widened)[{node.graph, node.outputs[0]}] = {result, true};
    editor.Redefine(node, kCast, {result}, {{"to", int64_t{narrow}}});
    return Changed("computes in float32, as its neighbours do");
  };
}

}  // namespace opweave::passes
