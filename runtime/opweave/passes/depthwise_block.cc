#include <algorithm>

#include "opweave/passes/convolutions.h"

namespace opweave::passes {
namespace {

constexpr Operator kDepthwiseBlock{"DepthwiseBlock", 1, kOwnDomain};

/// The shape of the weights of a convolution that could be part of a block.
std::optional<Shape> BlockWeightsOf(const Node* node) {
  if (!IsConvolution(node) || !HasChannelsLast(*node)) return std::nullopt;
  const graph::Facts& weights = node->inputs[kWeightsInput]->facts;
  const Value* bias = node->input(kBiasInput);
  if (weights.constant() == nullptr || weights.elements.size() == 0 ||
      weights.element_type != runtime::kFloat32 || weights.rank() != 4 ||
      (bias != nullptr && bias->facts.constant() == nullptr))
    return std::nullopt;
  return weights.shape;
}

bool IsPointwiseConvolution(const Node* node) {
  const std::optional<Shape> weights = BlockWeightsOf(node);
  const auto all_are = [node](const char* name, int64_t expected) {
    return std::ranges::all_of(runtime::ListAttribute<int64_t>(node->Attribute(name)),
                               [expected](int64_t value) { return value == expected; });
  };
  return weights && (*weights)[2] == 1 && (*weights)[3] == 1 && node->Attribute("group").integer == 1 &&
         all_are("strides", 1) && all_are("pads", 0);
}

}  // namespace

/// Conv1x1(DepthwiseConv(Conv1x1(x))) = DepthwiseBlock(x), also without one of the pointwise convolutions
Verdict FuseDepthwiseBlock(Editor& editor, Node& node) {
  const std::optional<Shape> weights = BlockWeightsOf(&node);
  if (!weights || (*weights)[0] < 2 || (*weights)[0] != node.Attribute("group").integer ||
      (*weights)[1] != 1 || node.input(kResidualInput) != nullptr)
    return {};
  Node* expand = SoleProducerFor(node, node.inputs[0]);
  Node* project = node.outputs[0]->only_reader();
  if (!IsPointwiseConvolution(expand) || expand->input(kResidualInput) != nullptr) expand = nullptr;
  if (!IsPointwiseConvolution(project) || project->graph != node.graph ||
      project->inputs[0] != node.outputs[0])
    project = nullptr;
  if (expand == nullptr && project == nullptr) return {};
  if (!Editor::Offers(kDepthwiseBlock, runtime::kFloat32)) return LeftAlone(kNoKernel);

  std::vector<Value*> inputs = {(expand != nullptr ? expand : &node)->inputs[0]};
  std::vector<std::string> activations;
  std::vector<float> parameters;
  for (const Node* layer : {expand, &node, project}) {
    for (const size_t input : {kWeightsInput, kBiasInput})
      inputs.push_back(layer != nullptr ? layer->input(input) : nullptr);
    const bool is_fused = layer != nullptr && !layer->Is("Conv");
    activations.emplace_back(is_fused ? runtime::TextAttribute(layer->Attribute("activation")) : "");
    if (!is_fused) continue;
    const std::span<const float> own = runtime::ListAttribute<float>(layer->Attribute("activation_params"));
    parameters.insert(parameters.end(), own.begin(), own.end());
  }
  inputs.push_back(project != nullptr ? project->input(kResidualInput) : nullptr);
  runtime::Attributes attributes = {{"activations", activations}};
  if (!parameters.empty()) attributes["activation_params"] = parameters;
  for (const char* name : {"auto_pad", "dilations", "pads", "strides"}) {
    if (const auto given = node.source.attributes.find(name); given != node.source.attributes.end())
      attributes.insert(*given);
  }
  editor.Redefine(project != nullptr ? *project : node, kDepthwiseBlock, inputs, std::move(attributes),
                  &node);
  return Changed("became a DepthwiseBlock with the pointwise convolutions around it");
}

}  // namespace opweave::passes
