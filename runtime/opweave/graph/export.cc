#include "opweave/graph/export.h"

namespace opweave::graph {
namespace {

void ExportGraph(Graph& graph, bool is_subgraph, runtime::Graph& target, Weights& weights) {
  for (const Port& input : graph.inputs) target.inputs.emplace_back(input.declared).name = input.value->name;
  for (const Port& output : graph.outputs)
    target.outputs.emplace_back(is_subgraph ? CompletedDeclaration(output) : output.declared).name =
        output.value->name;
  for (const Value& value : graph.values) {
    if (!value.has_initializer()) continue;
    target.initializers[value.name] = {};
    weights[&target][value.name] = value.initializer;
  }
  for (Node& node : graph.nodes) {
    if (node.is_removed) continue;
    runtime::Node& exported = target.nodes.emplace_back(WithCurrentNames(std::move(node.source), node));
    for (const auto& [name, body] : node.bodies) {
      const auto subgraph = std::make_shared<runtime::Graph>();
      ExportGraph(*body, true, *subgraph, weights);
      exported.attributes[name] = std::shared_ptr<const runtime::Graph>(subgraph);
    }
  }
}

}  // namespace

runtime::Node WithCurrentNames(runtime::Node source, const Node& node) {
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    if (node.inputs[input] != nullptr) source.inputs[input] = node.inputs[input]->name;
  }
  return source;
}

runtime::ValueInfo CompletedDeclaration(const Port& output) {
  runtime::ValueInfo declared = output.declared;
  const Facts& facts = output.value->facts;
  if (declared.element_type == runtime::kUndefinedType) declared.element_type = facts.element_type;
  if (declared.shape || !facts.shape) return declared;
  declared.shape.emplace();
  for (const int64_t length : *facts.shape)
    declared.shape->push_back({ops::IsKnown(length) ? std::optional(length) : std::nullopt});
  return declared;
}

Weights Export(Graph& graph, runtime::Graph& target) {
  Weights weights;
  ExportGraph(graph, false, target, weights);
  return weights;
}

}  // namespace opweave::graph
