// Layers of image models that exporters spell in a way which ties them to one layout.
#include <algorithm>

#include "opweave/passes/convolutions.h"

namespace opweave::passes {
namespace {

bool IsFilledWith(const Value* value, float number) {
  const Tensor* tensor = value != nullptr ? value->facts.constant() : nullptr;
  return tensor != nullptr && tensor->element_type() == runtime::kFloat32 &&
         std::ranges::count(tensor->values<float>(), number) == tensor->size();
}

/// The constant that a node applies to each channel of `x`, as a list.
std::optional<Tensor> ChannelConstant(const Node* node, const Value* x, const Shape& image) {
  const Tensor* tensor = node != nullptr ? graph::OtherInput(*node, x)->facts.constant() : nullptr;
  if (tensor == nullptr || tensor->element_type() != x->facts.element_type || tensor->size() != image[1])
    return std::nullopt;
  const Shape& shape = tensor->shape();
  if (shape.size() + 1 < image.size() || shape.size() > image.size() ||
      shape.rbegin()[std::ssize(image) - 2] != image[1])
    return std::nullopt;
  return tensor->Reshaped({image[1]});
}

}  // namespace

/// Reshape(InstanceNormalization(Reshape(x, [batch, groups, -1]), 1, 0), Shape(x)) * s + b =
/// GroupNormalization(x, s, b)
Verdict FuseGroupNormalization(Editor& editor, Node& node) {
  if (!node.Is("InstanceNormalization") || !HasKnownResult(&node) || HasChannelsLast(node)) return {};
  const Node* split = graph::ProducerIf(node.inputs[0], "Reshape");
  const Node* join = graph::ReaderIf(node.outputs[0], "Reshape");
  if (!HasKnownResult(split) || !HasKnownResult(join) || join->inputs[0] != node.outputs[0]) return {};
  Value* x = split->inputs[0];
  const Shape image = x->facts.shape.value_or(Shape());
  const Shape grouped = node.outputs[0]->facts.shape.value_or(Shape());
  const Node* shape = graph::ProducerIf(join->input(1), "Shape");
  const bool is_restored = join->outputs[0]->facts.shape == image ||
                           (shape != nullptr && shape->inputs[0] == x && shape->source.attributes.empty());
  if (image.size() < 3 || grouped[0] != image[0] || image[1] <= 0 || grouped[1] <= 0 ||
      image[1] % grouped[1] != 0 || !is_restored)
    return LeftAlone("the reshapes around it are not known to group the channels and restore them");
  if (!IsFilledWith(node.input(1), 1) || !IsFilledWith(node.input(2), 0))
    return LeftAlone("it has a scale or a bias of its own");
  const Node* scaling = graph::ReaderIf(join->outputs[0], "Mul");
  const std::optional<Tensor> scale = ChannelConstant(scaling, join->outputs[0], image);
  Node* shifting = scale ? graph::ReaderIf(scaling->outputs[0], "Add") : nullptr;
  const std::optional<Tensor> bias =
      shifting != nullptr ? ChannelConstant(shifting, scaling->outputs[0], image) : std::nullopt;
  if (!scale || !bias) return LeftAlone("no constant scale and bias of each channel follow");
  constexpr Operator kGroupNormalization{"GroupNormalization", 21};
  if (!Editor::Offers(kGroupNormalization, x->facts.element_type)) return LeftAlone(kNoKernel);
  editor.Redefine(*shifting, kGroupNormalization,
                  {x, editor.Constant(node, *scale), editor.Constant(node, *bias)},
                  {{"num_groups", grouped[1]}, {"epsilon", node.Attribute("epsilon").real}});
  return Changed("became part of a GroupNormalization");
}

/// ReduceMean(x, axes = [2, 3]) = GlobalAveragePool(x)
Verdict FuseGlobalPool(Editor& editor, Node& node) {
  if (!node.Is("ReduceMean") || !HasKnownResult(&node) || node.inputs[0]->facts.rank() != 4) return {};
  Shape axes = node.Integers(1).value_or(Shape());
  for (int64_t& axis : axes) axis += axis < 0 ? 4 : 0;
  std::ranges::sort(axes);
  if (axes != Shape{2, 3}) return {};
  constexpr Operator kGlobalPool{"GlobalAveragePool", 22};
  constexpr Operator kFlatten{"Flatten", 13};
  Value* x = node.inputs[0];
  if (!Editor::Offers(kGlobalPool, x->facts.element_type) || !Editor::Offers(kFlatten, x->facts.element_type))
    return LeftAlone(kNoKernel);
  if (node.Attribute("keepdims").integer != 0) {
    editor.Redefine(node, kGlobalPool, {x});
  } else {
    editor.Redefine(node, kFlatten, {editor.Emit(node, kGlobalPool, {x})});
  }
  return Changed("became a GlobalAveragePool");
}

}  // namespace opweave::passes
