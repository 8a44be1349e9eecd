#include <cmath>

#include "opweave/passes/quantized.h"

namespace opweave::passes {

/// QLinearAdd(QLinearConv(x, ...), z) = QLinearConvAdd(x, ..., z)
Verdict FuseIntegerResidual(Editor& editor, Node& node) {
  constexpr Operator kConvAdd{"QLinearConvAdd", 1, kOwnDomain};
  constexpr size_t kIntegerBias = 8;
  constexpr size_t kSumScale = 6;
  if (!HasKnownResult(&node) || node.source.op_type != "QLinearAdd") return {};
  const auto scale_at = [&](size_t input) { return graph::NumberIn(node.inputs[input]).value_or(NAN); };
  const auto zero_at = [&](size_t input) { return node.input(input) != nullptr ? scale_at(input) : 0; };
  for (const size_t own : {0, 3}) {
    const size_t other = 3 - own;
    const Node* convolution = SoleProducerFor(node, node.inputs[own]);
    if (!HasKnownResult(convolution) || !convolution->Is("QLinearConv") || !HasChannelsLast(*convolution) ||
        convolution->Attribute("group").integer != 1)
      continue;
    const double y_factor = scale_at(own + 1) / scale_at(kSumScale);
    const double z_factor = scale_at(other + 1) / scale_at(kSumScale);
    const double shift = zero_at(kSumScale + 1) - zero_at(own + 2) * y_factor - zero_at(other + 2) * z_factor;
    // Larger factors would cancel in float32.
    if (!(std::abs(y_factor) + std::abs(z_factor) < 256) || std::isnan(shift))
      return LeftAlone("its scales and zero points are not single constants of a like size");
    const std::optional<Shape>& shape = node.inputs[own]->facts.shape;
    if (node.inputs[other]->facts.shape != shape ||
        node.outputs[0]->facts.rank() != node.inputs[own]->facts.rank())
      return LeftAlone("what it adds is not known to have the shape of the convolution's result");
    if (!Editor::Offers(kConvAdd, convolution->inputs[0]->facts.element_type)) return LeftAlone(kNoKernel);

    std::vector<Value*> inputs(convolution->inputs.begin(), convolution->inputs.begin() + kIntegerBias);
    inputs.insert(inputs.end(), {node.inputs[other], convolution->input(kIntegerBias)});
    runtime::Attributes attributes = convolution->source.attributes;
    for (const char* name : {"group", "kernel_shape", "channels_last"}) attributes.erase(name);
    attributes["y_factor"] = static_cast<float>(y_factor);
    attributes["z_factor"] = static_cast<float>(z_factor);
    attributes["shift"] = static_cast<float>(shift);
    editor.Redefine(node, kConvAdd, inputs, std::move(attributes), convolution);
    return Changed("became the residual of the convolution before it");
  }
  return {};
}

}  // namespace opweave::passes
