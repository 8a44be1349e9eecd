#include "opweave/graph/import.h"

#include "opweave/base/interruption.h"
#include "opweave/graph/inference.h"

namespace opweave::graph {
namespace {

using runtime::Schedule;

/// The values of one graph by slot, inside those of the graphs around it.
struct Scope {
  Value* Find(const std::string& name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto slot = scope->schedule.slots.find(name); slot != scope->schedule.slots.end())
        return scope->values[slot->second];
    }
    return nullptr;
  }

  const Schedule& schedule;
  const Scope* outer;
  std::vector<Value*> values;
};

void ReserveNames(const Schedule& schedule, Editor& editor) {
  for (const auto& [name, slot] : schedule.slots) editor.Reserve(name);
  for (const Schedule::Step& step : schedule.steps) {
    for (const Schedule& subgraph : step.subgraphs) ReserveNames(subgraph, editor);
  }
}

void ImportGraph(runtime::Graph& source, const Schedule& schedule, const Scope* outer, Graph& graph,
                 Editor& editor) {
  Scope scope{schedule, outer, std::vector<Value*>(schedule.slots.size())};
  const auto define = [&](const std::string& name) -> Value& {
    Value*& value = scope.values[schedule.slots.at(name)];
    // A pass may make a node read an outer value, which an inner name must then not hide.
    const bool hides = outer != nullptr && outer->Find(name) != nullptr;
    if (value == nullptr)
      value = &graph.values.emplace_back(Value{hides ? editor.UnusedName(name) : name, &graph});
    return *value;
  };
  for (const Schedule::Capture& capture : schedule.captures)
    scope.values[schedule.slots.at(capture.name)] = outer->Find(capture.name);
  for (const runtime::ValueInfo& input : source.inputs)
    graph.inputs.emplace_back(Port{input, &define(input.name)}).value->is_input = true;
  for (auto& [name, tensor] : source.initializers) {
    Value& value = define(name);
    value.facts = FactsOf(tensor);
    value.initializer = std::move(tensor);
  }
  for (const runtime::Node& node : source.nodes) {
    for (const std::string& name : node.outputs) {
      if (!name.empty()) define(name);
    }
  }
  const auto values_in = [&scope](std::span<const size_t> slots) {
    std::vector<Value*> values(slots.size());
    for (size_t index = 0; index < slots.size(); ++index)
      values[index] = slots[index] != Schedule::kAbsent ? scope.values[slots[index]] : nullptr;
    return values;
  };
  for (const Schedule::Step& step : schedule.steps) {
    runtime::Interruption::Check();
    runtime::Node& given = source.nodes[step.node];
    const std::vector<Value*> inputs = values_in(std::span(step.inputs).first(given.inputs.size()));
    decltype(Node::bodies) bodies;
    for (const auto& [name, subgraph] : runtime::SubgraphsOf(given)) {
      auto copy = std::make_unique<runtime::Graph>(*subgraph);
      given.attributes[name] = std::make_shared<const runtime::Graph>();
      const Schedule& inner = step.subgraphs[bodies.size()];
      ImportGraph(*copy, inner, &scope, *bodies.emplace_back(name, std::make_unique<Graph>()).second, editor);
    }
    editor.Insert(graph, graph.nodes.end(), std::move(given), inputs, values_in(step.outputs)).bodies =
        std::move(bodies);
  }
  for (const runtime::ValueInfo& output : source.outputs)
    graph.outputs.emplace_back(Port{output, scope.Find(output.name)}).value->is_output = true;
}

}  // namespace

void Import(runtime::Graph source, const Schedule& schedule, Editor& editor) {
  ReserveNames(schedule, editor);
  ImportGraph(source, schedule, nullptr, editor.main(), editor);
  InferModel(editor);
}

}  // namespace opweave::graph
