#include "onnxruntime/provider/node_support.h"

#include <algorithm>

#include "opweave/graph/inference.h"
#include "opweave/model/control_flow.h"
#include "opweave/onnx/node_forms.h"
#include "opweave/op/inference.h"
#include "opweave/op/unsupported.h"

namespace opweave::ort {
namespace {

using namespace runtime;
using Operands = std::map<std::string, ValueInfo>;

/// Throws if the operator does not implement one of the node's inputs or settings.
void RequireImplemented(const SpecNode& spec, const Node& node, std::span<ops::Facts> facts,
                        std::span<const ops::Facts* const> given) {
  // Infer runs only on known ranks. Any will do, as it throws Unsupported before it looks at a shape.
  for (ops::Facts& input : facts) input.shape.emplace();
  try {
    ops::Infer(spec.row(), given, spec.attributes().values(), node.outputs.size());
  } catch (const ops::Unsupported&) {
    throw;
  } catch (const Error&) {
    return;
  }
}

/// Throws if the operator refuses the node's types, or anything else that shows without shapes.
void CheckOperands(const SpecNode& spec, const Node& node, const Operands& operands) {
  const size_t count = std::max(node.inputs.size(), spec.row().inputs.size());
  std::vector<ops::Facts> facts(count);
  std::vector<const ops::Facts*> given(count);
  for (size_t input = 0; input < count; ++input) {
    if (input < node.inputs.size() && !node.inputs[input].empty()) {
      const auto found = operands.find(node.inputs[input]);
      if (found == operands.end() || !IsPlainTensor(found->second)) return;
      facts[input].element_type = found->second.element_type;
      if (facts[input].element_type == kUndefinedType) return;
    } else if (const Value* stored = spec.AttributeInput(input, facts[0].element_type)) {
      facts[input].element_type = stored->element_type();
    } else {
      continue;
    }
    given[input] = &facts[input];
  }
  graph::CheckTypes(spec, given);
  const std::vector<ops::Facts> outputs =
      ops::Infer(spec.row(), given, spec.attributes().values(), node.outputs.size());
  for (size_t output = 0; output < std::min(outputs.size(), node.outputs.size()); ++output) {
    const auto expected = operands.find(node.outputs[output]);
    const int32_t ours = outputs[output].element_type;
    if (expected == operands.end() || ours == kUndefinedType) continue;
    const int32_t theirs = expected->second.element_type;
    if (theirs != kUndefinedType && theirs != ours && IsPlainTensor(expected->second))
      Fail("output ", output, " would be ", ElementTypeName(ours), ", not ", ElementTypeName(theirs));
  }
  RequireImplemented(spec, node, facts, given);
}

}  // namespace

void NodeSupport::RequireKernel(const Node& node, const Operands& operands) {
  Model model{opsets_, {{}, {}, {}, {node}}};
  RewriteNodeForms(model);
  for (const Node& part : model.graph.nodes) {
    if (part.opset == 0 && !opsets_.contains(part.domain)) Fail("the model imports no opset for its domain");
    const ValueFunction function =
        preparer_.Prepare(part, part.opset != 0 ? part.opset : opsets_.at(part.domain));
    if (const auto* spec = function.target<SpecNode>()) CheckOperands(*spec, part, operands);
  }
}

void NodeSupport::Require(const OrtNode* host_node) {
  Node node = reader_.Outline(host_node);
  const char* provider = api_.Get<const char*>(&OrtApi::Node_GetEpName, host_node);
  if (provider != nullptr && *provider != '\0') Fail("it belongs to ", provider);
  if (options_.exclude.contains(node.op_type)) Fail("the option 'exclude' names it");

  Operands operands;
  for (const HostValues& values : {reader_.Reads(host_node), reader_.Outputs(host_node)}) {
    for (const OrtValueInfo* value : values) {
      if (value != nullptr) operands.emplace(reader_.Name(value), reader_.Describe(value));
    }
  }
  if (!IsControlFlow(node)) {
    node.attributes = reader_.Attributes(host_node);
    RequireKernel(node, operands);
  }
  for (const auto& [name, subgraph] : reader_.Subgraphs(host_node)) {
    for (const OrtNode* inner : reader_.Nodes(subgraph))
      WithPlace(Concat(name, ": ", NodeText(reader_.Outline(inner))), [&] { Require(inner); });
  }
}

std::optional<std::string> NodeSupport::ReasonToLeave(const OrtNode* node) {
  try {
    Require(node);
    const auto is_constant = [this](const OrtValueInfo* value) { return reader_.IsConstant(value); };
    if (api_.release() < 27 && !std::ranges::all_of(reader_.Captures(node), is_constant))
      Fail("before 1.27, ONNX Runtime does not give a provider the outer values that a subgraph uses");
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace opweave::ort
