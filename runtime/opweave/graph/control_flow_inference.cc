#include "opweave/graph/control_flow_inference.h"

#include <algorithm>

#include "opweave/graph/export.h"
#include "opweave/graph/inference.h"

namespace opweave::graph {
namespace {

Facts WithoutElements(const Value* value) {
  return value != nullptr ? Facts{value->facts.element_type, value->facts.shape} : Facts();
}

void InferBody(Editor& editor, Graph& body, std::vector<Facts> inputs, size_t loops) {
  inputs.resize(body.inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input)
    Assign(editor, *body.inputs[input].value, std::move(inputs[input]));
  InferGraph(editor, body, loops);
}

/// Where a body takes and gives its state.
struct State {
  size_t first_input;
  size_t first_output;
  size_t count;
};

/// Weakens the facts of the state until a trip through the body keeps them, and returns them.
std::vector<Facts> InferUntilStable(Editor& editor, Graph& body, std::vector<Facts> inputs, State state,
                                    size_t loops) {
  // The trips of nested loops multiply, so deep ones get no second try.
  constexpr size_t kDeepestLoop = 3;
  const std::span<Facts> carried = std::span(inputs).subspan(state.first_input, state.count);
  for (int tries_left = loops < kDeepestLoop ? 3 : 0;; --tries_left) {
    if (tries_left == 0) std::ranges::fill(carried, Facts());
    InferBody(editor, body, inputs, loops + 1);
    bool is_stable = true;
    for (size_t index = 0; index < state.count; ++index) {
      Facts next = Either(carried[index], body.outputs[state.first_output + index].value->facts);
      is_stable =
          is_stable && next.element_type == carried[index].element_type && next.shape == carried[index].shape;
      carried[index] = std::move(next);
    }
    if (is_stable) return {carried.begin(), carried.end()};
  }
}

/// Adds an axis to a shape. An axis out of range leaves the shape unknown.
void InsertAxis(Facts& facts, int64_t axis, int64_t length) {
  const int64_t rank = facts.rank() + 1;
  if (!facts.shape || axis < -rank || axis >= rank) return facts.shape.reset();
  facts.shape->insert(facts.shape->begin() + (axis < 0 ? axis + rank : axis), length);
}

/// After no trip at all, a scan output is what the body declares, with 0 for each free length.
Facts StackedFacts(const Port& output, int64_t axis, int64_t trips) {
  Facts stacked = WithoutElements(output.value);
  if (trips <= 0) {
    const runtime::ValueInfo declared = CompletedDeclaration(output);
    Facts empty{declared.element_type, Shape()};
    for (const runtime::Dimension& dim : declared.shape.value_or(std::vector<runtime::Dimension>()))
      empty.shape->push_back(dim.size.value_or(0));
    stacked = Either(stacked, empty);
  }
  InsertAxis(stacked, axis, trips);
  return stacked;
}

std::vector<Facts> InferIf(Editor& editor, Graph& yes, Graph& no, size_t loops) {
  InferBody(editor, yes, {}, loops);
  InferBody(editor, no, {}, loops);
  std::vector<Facts> outputs(std::min(yes.outputs.size(), no.outputs.size()));
  for (size_t output = 0; output < outputs.size(); ++output)
    outputs[output] = Either(yes.outputs[output].value->facts, no.outputs[output].value->facts);
  return outputs;
}

std::vector<Facts> InferLoop(Editor& editor, const Node& node, Graph& body, size_t carried, size_t loops) {
  std::vector<Facts> inputs;
  for (const int32_t type : {runtime::kInt64, runtime::kBool}) {
    const auto& declared = body.inputs[inputs.size()].declared.shape;
    inputs.push_back({type, declared && declared->size() == 1 ? Shape{1} : Shape()});
  }
  for (size_t index = 0; index < carried; ++index) inputs.push_back(WithoutElements(node.input(2 + index)));
  std::vector<Facts> outputs = InferUntilStable(editor, body, std::move(inputs), {2, 1, carried}, loops);
  for (const Port& output : std::span(body.outputs).subspan(1 + carried))
    outputs.push_back(StackedFacts(output, 0, ops::kUnknown));
  return outputs;
}

std::vector<Facts> InferScan(Editor& editor, const Node& node, Graph& body, size_t carried, size_t loops) {
  const auto axis_in = [&node](const char* name, size_t index) {
    const auto* axes = node.FindAttribute<Shape>(name);
    return axes != nullptr && index < axes->size() ? (*axes)[index] : 0;
  };
  std::vector<Facts> inputs;
  int64_t trips = ops::kUnknown;
  for (const Value* given : node.inputs) {
    Facts& input = inputs.emplace_back(WithoutElements(given));
    if (inputs.size() <= carried || !input.shape) continue;
    const int64_t axis = axis_in("scan_input_axes", inputs.size() - 1 - carried);
    if (axis < -input.rank() || axis >= input.rank()) {
      input.shape.reset();
      continue;
    }
    const auto scanned = input.shape->begin() + (axis < 0 ? axis + input.rank() : axis);
    trips = ops::Merged(trips, *scanned);
    input.shape->erase(scanned);
  }
  std::vector<Facts> outputs = InferUntilStable(editor, body, std::move(inputs), {0, 0, carried}, loops);
  for (size_t index = 0; carried + index < body.outputs.size(); ++index)
    outputs.push_back(StackedFacts(body.outputs[carried + index], axis_in("scan_output_axes", index), trips));
  return outputs;
}

}  // namespace

std::vector<Facts> InferControlFlow(Editor& editor, Node& node, size_t loops) {
  const std::string_view name = node.source.domain.empty() ? std::string_view(node.source.op_type) : "";
  Graph* const body = node.bodies.size() == 1 ? node.Body("body") : nullptr;
  const size_t given = node.inputs.size();
  if (name == "If" && node.bodies.size() == 2 && node.Body("then_branch") != nullptr &&
      node.Body("else_branch") != nullptr)
    return InferIf(editor, *node.Body("then_branch"), *node.Body("else_branch"), loops);
  if (const size_t carried = std::max<size_t>(given, 2) - 2; name == "Loop" && body != nullptr &&
                                                             body->inputs.size() >= 2 + carried &&
                                                             body->outputs.size() > carried)
    return InferLoop(editor, node, *body, carried, loops);
  if (const auto* scanned = node.FindAttribute<int64_t>("num_scan_inputs");
      name == "Scan" && node.opset >= 9 && body != nullptr && scanned != nullptr && *scanned >= 1 &&
      *scanned <= static_cast<int64_t>(given) && body->outputs.size() >= given - *scanned)
    return InferScan(editor, node, *body, given - *scanned, loops);
  for (const auto& [role, other] : node.bodies) InferBody(editor, *other, {}, loops);
  return {};
}

}  // namespace opweave::graph
