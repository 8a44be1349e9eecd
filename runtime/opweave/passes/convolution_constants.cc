// Folds the nodes around a convolution into its padding, weights and bias.
#include <algorithm>
#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/window.h"
#include "opweave/passes/convolutions.h"

namespace opweave::passes {
namespace {

using Numbers = std::vector<double>;

/// y = x * scale + shift, for each channel.
struct ChannelMap {
  Numbers scale;
  Numbers shift;
};

template <class Visit>
void VisitFloats(const Tensor& tensor, const Visit& visit) {
  runtime::VisitElementType(tensor.element_type(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::floating_point<scalar::Computed<T>>)
      visit(std::span(tensor.view().as<T>(), tensor.size()));
  });
}

/// A constant with one element, or one for each channel. Nothing for any other value.
std::optional<Numbers> PerChannel(const Value* value, int64_t channels) {
  const Tensor* tensor = value != nullptr ? value->facts.constant() : nullptr;
  if (tensor == nullptr || (tensor->size() != 1 && tensor->size() != channels)) return std::nullopt;
  std::optional<Numbers> numbers;
  VisitFloats(*tensor, [&](auto elements) {
    numbers.emplace(channels);
    for (int64_t channel = 0; channel < channels; ++channel)
      (*numbers)[channel] = scalar::Convert<double>(elements[channel % elements.size()]);
  });
  return numbers;
}

std::optional<ChannelMap> MapOfBatchNormalization(const Node& node, int64_t channels) {
  const auto given = [&](size_t input) {
    return node.input(input) != nullptr && node.inputs[input]->facts.shape == Shape{channels}
               ? PerChannel(node.inputs[input], channels)
               : std::nullopt;
  };
  const auto [scale, bias, mean, variance] = std::array{given(1), given(2), given(3), given(4)};
  if (!scale || !bias || !mean || !variance || IntegerAttribute(node, "training_mode") != 0)
    return std::nullopt;
  ChannelMap map{*scale, *bias};
  for (int64_t channel = 0; channel < channels; ++channel) {
    map.scale[channel] /= std::sqrt((*variance)[channel] + node.Attribute("epsilon").real);
    map.shift[channel] -= (*mean)[channel] * map.scale[channel];
  }
  return map;
}

/// What a node does to `x`, if that is such a map.
std::optional<ChannelMap> MapOf(const Node& node, const Value* x, int64_t channels) {
  if (node.Is("BatchNormalization"))
    return node.inputs[0] == x && IntegerAttribute(node, "channels_last") == 0
               ? MapOfBatchNormalization(node, channels)
               : std::nullopt;
  const Value* constant = graph::OtherInput(node, x);
  std::optional<Numbers> numbers = PerChannel(constant, channels);
  const int64_t spatial_axes = x->facts.rank() - 2;
  if (!numbers || constant->facts.element_type != x->facts.element_type ||
      constant->facts.rank() > x->facts.rank() || (node.inputs[0] != x && !node.Is("Mul") && !node.Is("Add")))
    return std::nullopt;
  const Tensor& tensor = *constant->facts.constant();
  if (tensor.size() != 1 &&
      (constant->facts.rank() <= spatial_axes || tensor.shape().rbegin()[spatial_axes] != channels))
    return std::nullopt;
  if (node.Is("Div"))
    std::ranges::transform(*numbers, numbers->begin(), [](double number) { return 1 / number; });
  if (node.Is("Sub")) std::ranges::transform(*numbers, numbers->begin(), std::negate());
  if (node.Is("Mul") || node.Is("Div")) return ChannelMap{*numbers, Numbers(channels, 0)};
  return ChannelMap{Numbers(channels, 1), *numbers};
}

/// Sets each run of `length` elements to `compute(run, element)`. False if a result is not finite.
template <class Compute>
bool Recompute(const Tensor& tensor, int64_t length, const Compute& compute) {
  bool is_finite = true;
  VisitFloats(tensor, [&]<class T>(std::span<T> elements) {
    for (int64_t run = 0; run * length < tensor.size(); ++run) {
      for (T& element : elements.subspan(run * length, length)) {
        element = scalar::Convert<T>(compute(run, scalar::Convert<double>(element)));
        is_finite &= std::isfinite(scalar::Convert<double>(element));
      }
    }
  });
  return is_finite;
}

/// The pads of a Pad with zeros, before and after each axis.
std::optional<Shape> ZeroPadsOf(const Node& pad) {
  const int64_t rank = pad.outputs[0]->facts.rank();
  std::optional<Shape> amounts = pad.Integers(1);
  const runtime::Value* from_attribute = pad.spec()->AttributeInput(2, runtime::kFloat32);
  const bool is_zero = pad.input(2) != nullptr
                           ? graph::NumberIn(pad.inputs[2]) == 0
                           : from_attribute == nullptr || from_attribute->tensor().values<float>()[0] == 0;
  if (!amounts || !is_zero || ChoiceOf(pad, "mode") != "constant") return std::nullopt;
  if (pad.input(3) == nullptr) return amounts;
  const std::optional<Shape> axes = pad.Integers(3);
  if (!axes) return std::nullopt;
  Shape pads(2 * rank);
  for (size_t index = 0; index < axes->size(); ++index) {
    const size_t axis = runtime::NormalAxis((*axes)[index], rank);
    pads[axis] = (*amounts)[index];
    pads[rank + axis] = (*amounts)[axes->size() + index];
  }
  return pads;
}

}  // namespace

/// Conv(Pad(x, p), pads = q) = Conv(x, pads = p + q)
Verdict FoldPadding(Editor& editor, Node& node) {
  const Node* pad =
      IsConvolution(&node) && !HasChannelsLast(node) ? graph::ProducerIf(node.inputs[0], "Pad") : nullptr;
  if (!HasKnownResult(pad)) return {};
  const std::optional<Shape> amounts = ZeroPadsOf(*pad);
  if (!amounts) return LeftAlone("the Pad before it is not known to add a constant number of zeros");
  if (ChoiceOf(node, "auto_pad").starts_with("SAME"))
    return LeftAlone("its own padding depends on the padded input");
  constexpr int64_t kMostPadding = 1 << 20;
  const size_t rank = amounts->size() / 2;
  const std::span<const int64_t> own = runtime::ListAttribute<int64_t>(node.Attribute("pads"));
  Shape pads;
  for (size_t index = 0; index < 2 * rank; ++index) {
    const int64_t amount = (*amounts)[index];
    const bool is_spatial = index % rank >= 2;
    if (amount < 0 || amount > (is_spatial ? kMostPadding : 0))
      return LeftAlone("the Pad before it crops, or pads the batch or the channels");
    if (is_spatial) pads.push_back(amount + (own.empty() ? 0 : own[pads.size()]));
  }
  runtime::Attributes attributes = node.source.attributes;
  attributes.erase("auto_pad");
  attributes["pads"] = pads;
  std::vector<Value*> inputs = node.inputs;
  inputs[0] = pad->inputs[0];
  editor.Redefine(node, OperatorOf(node), inputs, std::move(attributes));
  return Changed("took in the Pad before it");
}

/// Conv(x, w, b) * s + t = Conv(x, w * s, b * s + t), for constants s and t of each channel
Verdict FoldChannelScale(Editor& editor, Node& node) {
  if (!HasKnownResult(&node) || !(node.Is("BatchNormalization") || node.Is("Mul") || node.Is("Div") ||
                                  node.Is("Add") || node.Is("Sub")))
    return {};
  Value* result = node.inputs[node.inputs[0]->facts.constant() != nullptr ? 1 : 0];
  const Node* convolution = SoleProducerFor(node, result);
  if (!HasKnownResult(convolution) || !(convolution->Is("Conv") || convolution->Is("ConvTranspose")) ||
      HasChannelsLast(*convolution))
    return {};
  const Tensor* weights = convolution->inputs[kWeightsInput]->facts.constant();
  const int64_t channels = result->facts.shape.value_or(Shape{0, 0})[1];
  if (weights == nullptr || weights->size() == 0 || channels <= 0) return {};
  const std::optional<ChannelMap> map = MapOf(node, result, channels);
  if (!map) return {};
  const Value* old_bias = convolution->input(kBiasInput);
  const std::optional<Numbers> offsets =
      old_bias != nullptr ? PerChannel(old_bias, channels) : Numbers(channels);
  if (!offsets) return LeftAlone("the convolution's bias is not constant");

  std::vector<Value*> inputs = {convolution->inputs[0], convolution->inputs[kWeightsInput], nullptr};
  const Tensor bias(weights->element_type(), {channels});
  runtime::Clear(bias.view());
  bool is_finite = Recompute(bias, 1, [&](int64_t channel, double /*zero*/) {
    return (*offsets)[channel] * map->scale[channel] + map->shift[channel];
  });
  Tensor scaled;
  if (std::ranges::count(map->scale, 1) != channels) {
    if (inputs[kWeightsInput]->only_reader() == nullptr)
      return LeftAlone("the convolution shares its weights");
    scaled = weights->Clone();
    const Shape& shape = weights->shape();
    const bool is_transposed = convolution->Is("ConvTranspose");
    const int64_t group_runs = shape[0] / convolution->Attribute("group").integer * shape[1];
    is_finite &= Recompute(
        scaled, scaled.size() / (is_transposed ? shape[0] * shape[1] : channels),
        [&](int64_t run, double weight) {
          return weight * map->scale[is_transposed ? run / group_runs * shape[1] + run % shape[1] : run];
        });
  }
  if (!is_finite) return LeftAlone("the folded weights would not be finite");
  if (scaled.size() > 0) inputs[kWeightsInput] = editor.Constant(node, std::move(scaled));
  inputs[kBiasInput] = editor.Constant(node, bias);
  editor.Redefine(node, OperatorOf(*convolution), inputs, convolution->source.attributes, convolution);
  return Changed("folded into the weights of the convolution before it");
}

}  // namespace opweave::passes
