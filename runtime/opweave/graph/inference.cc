#include "opweave/graph/inference.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/graph/control_flow_inference.h"
#include "opweave/graph/shape_arithmetic.h"
#include "opweave/op/inference.h"

namespace opweave::graph {
namespace {

using runtime::kUndefinedType;

std::vector<Facts> AskOperator(const Node& node) {
  const runtime::SpecNode& spec = *node.spec();
  const size_t count = std::max(node.inputs.size(), spec.row().inputs.size());
  const int32_t first_type = node.input(0) != nullptr ? node.input(0)->facts.element_type : kUndefinedType;
  std::vector<ops::Facts> known(count);
  std::vector<const ops::Facts*> inputs(count);
  for (size_t input = 0; input < count; ++input) {
    if (const Value* value = node.input(input)) {
      inputs[input] =
          &(known[input] = {value->facts.element_type, value->facts.shape, value->facts.constant()});
    } else if (const runtime::Value* from_attribute = spec.AttributeInput(input, first_type)) {
      const Tensor& tensor = from_attribute->tensor();
      inputs[input] = &(known[input] = {tensor.element_type(), tensor.shape(),
                                        FactsOf(tensor).has_elements() ? &tensor : nullptr});
    }
  }
  CheckTypes(spec, inputs);
  std::vector<Facts> outputs;
  for (ops::Facts& facts : ops::Infer(spec.row(), inputs, spec.attributes().values(), node.outputs.size()))
    outputs.push_back({facts.element_type, std::move(facts.shape)});
  return outputs;
}

Facts DeclaredFacts(Editor& editor, const runtime::ValueInfo& declared) {
  if (declared.is_sequence || declared.is_optional || declared.key_type != kUndefinedType ||
      declared.element_type == kUndefinedType)
    return {};
  // An input that is declared as a scalar takes one element in any rank.
  if (!declared.shape || declared.shape->empty()) return {declared.element_type};
  Shape shape;
  for (const runtime::Dimension& dim : *declared.shape)
    shape.push_back(dim.size ? std::max(*dim.size, ops::kUnknown) : editor.symbols().Fresh(dim.symbol));
  return {declared.element_type, std::move(shape)};
}

}  // namespace

void CheckTypes(const runtime::SpecNode& spec, std::span<const ops::Facts* const> inputs) {
  std::vector<runtime::TensorView> views(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input] == nullptr) continue;
    if (inputs[input]->element_type == kUndefinedType) return;
    views[input].element_type = inputs[input]->element_type;
  }
  spec.bound().SelectVariant(views, spec.attributes().values());
}

Facts FactsOf(const Tensor& constant) {
  if (constant.element_type() == kUndefinedType) return {};
  const bool is_readable = constant.is_dense() && constant.device() == runtime::Device::kCpu;
  return {constant.element_type(), constant.shape(), is_readable ? constant : Tensor()};
}

Facts Either(const Facts& first, const Facts& second) {
  if (first.element_type != second.element_type) return {};
  if (!first.shape || first.rank() != second.rank()) return {first.element_type};
  Shape shape = *first.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != second.shape.value_or(Shape())[axis]) shape[axis] = ops::kUnknown;
  }
  return {first.element_type, std::move(shape)};
}

void Assign(Editor& editor, Value& value, Facts facts) {
  if (facts.element_type == kUndefinedType || facts.rank() > static_cast<int64_t>(runtime::kMaxRank))
    facts.shape.reset();
  for (int64_t& length : facts.shape ? std::span(*facts.shape) : std::span<int64_t>()) {
    if (length == ops::kUnknown) length = editor.symbols().Fresh();
  }
  value.facts = std::move(facts);
}

void InferNode(Editor& editor, Node& node, size_t loops) {
  std::vector<Facts> outputs =
      node.bodies.empty() ? std::vector<Facts>() : InferControlFlow(editor, node, loops);
  try {
    if (node.spec() != nullptr) outputs = AskOperator(node);
    if (node.is_built_in && node.bodies.empty() && editor.context().device() == nullptr)
      InferShapeArithmetic(editor.symbols(), node, outputs);
  } catch (const Error& error) {
    const runtime::RoutineRow* routine = node.routine();
    if (routine != nullptr && routine->checks_at_load) Fail(NodeText(node.source), ": ", error.what());
    outputs.clear();
  }
  outputs.resize(node.outputs.size());
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (node.outputs[output] != nullptr) Assign(editor, *node.outputs[output], std::move(outputs[output]));
  }
}

void InferGraph(Editor& editor, Graph& graph, size_t loops) {
  for (Node& node : graph.nodes) {
    runtime::Interruption::Check();
    InferNode(editor, node, loops);
  }
}

void InferModel(Editor& editor) {
  for (const auto& [declared, value] : editor.main().inputs) {
    const Facts facts = DeclaredFacts(editor, declared);
    Assign(editor, *value, value->has_initializer() ? Either(facts, FactsOf(value->initializer)) : facts);
  }
  InferGraph(editor, editor.main(), 0);
}

}  // namespace opweave::graph
