// Moves the residual and the activation after a convolution into it.
#include <cmath>

#include "opweave/passes/convolutions.h"

namespace opweave::passes {
namespace {

struct FusedActivation {
  std::string name;
  std::vector<float> parameters = {};
};

std::optional<FusedActivation> AsActivation(const Node& node) {
  for (const char* name : {"Relu", "Sigmoid", "Tanh", "HardSwish"}) {
    if (node.Is(name)) return FusedActivation{name};
  }
  if (node.source.op_type == "MulSigmoid" && node.source.domain == kFusedDomain)
    return FusedActivation{"Silu"};
  if (node.Is("LeakyRelu")) return FusedActivation{"LeakyRelu", {node.Attribute("alpha").real}};
  if (node.Is("HardSigmoid"))
    return FusedActivation{"HardSigmoid", {node.Attribute("alpha").real, node.Attribute("beta").real}};
  if (!node.Is("Clip")) return std::nullopt;
  const std::optional<float> low = BoundOfClip(node, 1);
  const std::optional<float> high = BoundOfClip(node, 2);
  return low && high ? std::optional(FusedActivation{"Clip", {*low, *high}}) : std::nullopt;
}

/// The convolution that computes an input for this node alone, if it has no activation yet. FusedConv's
/// parameters are float32, so it must not be in float64.
const Node* OpenConvolution(const Node& node, size_t input) {
  const Node* producer = SoleProducerFor(node, node.input(input));
  if (!IsConvolution(producer) || producer->source.attributes.contains("activation")) return nullptr;
  const int32_t type = node.inputs[input]->facts.element_type;
  return type != runtime::kFloat64 && Editor::Offers(kFusedConv, type) ? producer : nullptr;
}

}  // namespace

std::optional<float> BoundOfClip(const Node& clip, size_t input) {
  std::optional<double> bound = clip.spec()->row().inputs[input].default_value;
  if (clip.input(input) != nullptr) {
    bound =
        KeepsRank(clip.inputs[input], clip.inputs[0]) ? graph::NumberIn(clip.inputs[input]) : std::nullopt;
  } else if (const runtime::Value* from_attribute = clip.spec()->AttributeInput(input, runtime::kFloat32)) {
    bound = from_attribute->tensor().values<float>()[0];
  }
  if (!bound || std::isnan(*bound)) return std::nullopt;
  return static_cast<float>(*bound);
}

/// Conv(x, w, b) + z        = FusedConv(x, w, b, z)
/// f(FusedConv(x, w, b, z)) = FusedConv(x, w, b, z, activation = f)
Verdict FuseConvolutionEpilogue(Editor& editor, Node& node) {
  if (!HasKnownResult(&node)) return {};
  if (const std::optional<FusedActivation> activation = AsActivation(node)) {
    const Node* convolution = OpenConvolution(node, 0);
    if (convolution == nullptr) return {};
    runtime::Attributes attributes = convolution->source.attributes;
    attributes["activation"] = activation->name;
    if (!activation->parameters.empty()) attributes["activation_params"] = activation->parameters;
    editor.Redefine(node, kFusedConv, std::vector(convolution->inputs), std::move(attributes), convolution);
    return Changed("became the activation of the convolution before it");
  }
  for (size_t input = 0; input < 2 && node.Is("Add"); ++input) {
    const Node* convolution = OpenConvolution(node, input);
    if (convolution == nullptr || convolution->input(kResidualInput) != nullptr) continue;
    const graph::Facts& own = node.inputs[input]->facts;
    Value* residual = node.inputs[1 - input];
    if (residual->facts.shape != own.shape || residual->facts.element_type != own.element_type)
      return LeftAlone("what it adds is not known to have the shape of the convolution's result");
    editor.Redefine(node, kFusedConv,
                    {convolution->inputs[0], convolution->inputs[kWeightsInput],
                     convolution->input(kBiasInput), residual},
                    convolution->source.attributes, convolution);
    return Changed("became the residual of the convolution before it");
  }
  return {};
}

}  // namespace opweave::passes
