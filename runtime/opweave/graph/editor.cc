#include "opweave/graph/editor.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/graph/inference.h"

namespace opweave::graph {
namespace {

void Link(Node& node, const std::vector<Value*>& inputs) {
  node.inputs = inputs;
  node.use_places.resize(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input] == nullptr) continue;
    node.use_places[input] = inputs[input]->uses.size();
    inputs[input]->uses.push_back({&node, input});
  }
}

/// Adds the values that the node read to `orphans`.
void Unlink(Node& node, std::vector<Value*>& orphans) {
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    if (node.inputs[input] == nullptr) continue;
    std::vector<Use>& uses = orphans.emplace_back(node.inputs[input])->uses;
    const Use moved = uses[node.use_places[input]] = uses.back();
    moved.node->use_places[moved.input] = node.use_places[input];
    uses.pop_back();
  }
  node.inputs.clear();
}

void Remove(Node& node, std::vector<Value*>& orphans) {
  node.is_removed = true;
  node.kernel = nullptr;
  node.is_built_in = false;
  node.source.attributes.clear();
  Unlink(node, orphans);
  for (const auto& [name, body] : node.bodies) {
    for (Node& inner : body->nodes) Remove(inner, orphans);
  }
}

bool IsDead(const Node& node) {
  return !node.is_removed && std::ranges::none_of(node.outputs, [](const Value* output) {
    return output != nullptr && output->is_needed();
  });
}

void RemoveUnneeded(std::vector<Value*> orphans) {
  while (!orphans.empty()) {
    Value& value = *orphans.back();
    orphans.pop_back();
    if (value.is_needed() || value.is_input) continue;
    if (value.producer == nullptr) value.initializer = value.facts.elements = {};
    if (value.producer != nullptr && IsDead(*value.producer)) Remove(*value.producer, orphans);
  }
}

/// A name may be empty where a value is needed, which only a run reports.
bool HasRequiredOperands(const Node& node) {
  const runtime::List<runtime::OperandRow> rows = node.spec()->row().inputs;
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    const runtime::OperandRow& row = rows[std::min(input, rows.size() - 1)];
    if (node.inputs[input] == nullptr && (row.variadic || (!row.optional && row.attribute == nullptr)))
      return false;
  }
  return !node.outputs.empty() && (node.outputs[0] != nullptr || node.outputs.size() > 1);
}

runtime::Node SourceOf(const Operator& op, std::string name, Attributes attributes) {
  return {.op_type = op.op_type,
          .domain = op.domain,
          .name = std::move(name),
          .attributes = std::move(attributes),
          .opset = op.opset};
}

}  // namespace

std::string Editor::UnusedName(const std::string& stem) {
  while (true) {
    std::string name = stem + "_" + std::to_string(++made_names_);
    if (names_.insert(name).second) return name;
  }
}

Node& Editor::Insert(Graph& graph, std::list<Node>::iterator before, runtime::Node source,
                     const std::vector<Value*>& inputs, std::vector<Value*> outputs) {
  const auto place = graph.nodes.insert(
      before, Node{.source = std::move(source), .graph = &graph, .outputs = std::move(outputs)});
  place->place = place;
  Link(*place, inputs);
  for (Value* output : place->outputs) {
    if (output != nullptr) output->producer = &*place;
  }
  Resolve(*place);
  return *place;
}

void Editor::Resolve(Node& node) {
  runtime::Node& source = node.source;
  const auto name_all = [](const std::vector<Value*>& values, std::vector<std::string>& names) {
    names.resize(values.size());
    for (size_t index = 0; index < values.size(); ++index)
      names[index] = values[index] != nullptr ? values[index]->name : "";
  };
  name_all(node.inputs, source.inputs);
  name_all(node.outputs, source.outputs);
  source.domain = runtime::CanonicalDomain(source.domain);
  node.opset = source.opset != 0 ? source.opset : opsets_.at(source.domain);
  node.kernel = nullptr;
  node.is_built_in = false;
  const runtime::DispatchEntry* entry =
      runtime::KernelDispatchTable().Find(source.domain, source.op_type, node.opset);
  if (entry == nullptr || entry->row == nullptr) return;
  try {
    node.kernel = preparer_.Prepare(*entry->row, source, node.opset);
    node.is_built_in = entry->origin != runtime::Origin::kUser && HasRequiredOperands(node);
  } catch (const Error&) {
    return;  // The mistake is reported when the node is prepared to run.
  }
}

bool Editor::Offers(const Operator& op, int32_t element_type) {
  const runtime::DispatchEntry* entry = runtime::KernelDispatchTable().Find(op.domain, op.op_type, op.opset);
  return entry != nullptr && entry->origin != runtime::Origin::kUser &&
         std::ranges::any_of(entry->row->variants, [&](const runtime::VariantRow& variant) {
           return variant.main_type == element_type && variant.since <= op.opset;
         });
}

Value* Editor::Constant(const Node& beside, Tensor tensor) {
  Value& value =
      beside.graph->values.emplace_back(Value{UnusedName("constant"), beside.graph, FactsOf(tensor)});
  value.initializer = std::move(tensor);
  return &value;
}

const std::vector<Value*>& Editor::EmitMany(Node& before, const Operator& op,
                                            const std::vector<Value*>& inputs, Attributes attributes,
                                            size_t outputs) {
  std::vector<Value*> results(outputs);
  for (Value*& result : results)
    result = &before.graph->values.emplace_back(Value{UnusedName(op.op_type), before.graph});
  Node& node = Insert(*before.graph, before.place, SourceOf(op, {}, std::move(attributes)), inputs,
                      std::move(results));
  InferNode(*this, node);
  return node.outputs;
}

void Editor::Redefine(Node& node, const Operator& op, const std::vector<Value*>& inputs,
                      Attributes attributes, const Node* named_after) {
  std::vector<Value*> orphans;
  Unlink(node, orphans);
  node.source =
      SourceOf(op, (named_after != nullptr ? named_after : &node)->source.name, std::move(attributes));
  Link(node, inputs);
  Resolve(node);
  RemoveUnneeded(std::move(orphans));
}

bool Editor::Replace(Value& old, Value& equal) {
  if (old.is_output) return false;
  for (const Use& use : std::exchange(old.uses, {})) {
    use.node->inputs[use.input] = &equal;
    use.node->use_places[use.input] = equal.uses.size();
    equal.uses.push_back(use);
  }
  RemoveUnneeded({&old});
  return true;
}

void Editor::Fold(Node& node) {
  std::vector<Value*> orphans;
  for (Value* output : node.outputs) {
    if (output == nullptr) continue;
    output->initializer = output->facts.elements;
    output->producer = nullptr;
  }
  Remove(node, orphans);
  RemoveUnneeded(std::move(orphans));
}

bool Editor::RemoveIfDead(Node& node) {
  if (!IsDead(node)) return false;
  std::vector<Value*> orphans;
  Remove(node, orphans);
  RemoveUnneeded(std::move(orphans));
  return true;
}

}  // namespace opweave::graph
