#include "opweave/ops/common/convolutions.h"

#include <optional>

#include "opweave/base/error.h"

namespace opweave::ops {
namespace {

constexpr size_t kImage = 0;
constexpr size_t kWeights = 1;
constexpr size_t kBias = 2;

/// Throws if the result overflows.
int64_t ScaledLength(int64_t length, int64_t factor, int64_t extra = 0) {
  int64_t result = 0;
  if (__builtin_mul_overflow(length, factor, &result) || result > INT64_MAX / 4)
    Fail("the output is too large: ", length, " times ", factor, " overflows");
  return result + extra;
}

/// Gives an axis of a transposed convolution its output, and the padding that leads to it.
void SizeTransposedAxis(routines::WindowAxis& axis, AutoPad auto_pad, int64_t extra,
                        std::optional<int64_t> asked) {
  if (!IsKnown(axis.input) || !IsKnown(axis.kernel)) {
    axis.output = asked.value_or(kUnknown);
    return;
  }
  const int64_t whole = ScaledLength(axis.input - 1, axis.stride, extra + axis.extent());
  if (!asked && (auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower))
    asked = ScaledLength(axis.input, axis.stride);
  if (asked) {
    // An output that is longer than the inputs reach grows at its end.
    const int64_t total = std::max<int64_t>(whole - *asked, 0);
    axis.pad_before = auto_pad == AutoPad::kSameUpper ? total / 2 : total - total / 2;
    axis.pad_after = whole - *asked - axis.pad_before;
  }
  axis.output = whole - axis.pad_before - axis.pad_after;
  if (axis.output < 0)
    Fail("the pads ", axis.pad_before, " and ", axis.pad_after, " remove more than the ", whole,
         " outputs that an axis of ", axis.input, " inputs has");
}

routines::SlidingWindow TransposedWindow(const ConvolutionSettings& settings,
                                         const WindowAttributes& attributes, Dims spatial) {
  routines::SlidingWindow window = ReadWindow(attributes, spatial);
  const size_t rank = window.rank;
  const Dims extras = settings.output_padding;
  // Some exporters list the batch and the channels too.
  const Dims lengths =
      settings.output_shape.size() == rank + 2 ? settings.output_shape.last(rank) : settings.output_shape;
  if (!extras.empty() && extras.size() != rank)
    Fail("output_padding ", ShapeText(extras), " must have ", rank, " values");
  if (!lengths.empty() && (lengths.size() != rank || std::ranges::min(lengths) < 0))
    Fail("output_shape ", ShapeText(settings.output_shape), " must have ", rank,
         " lengths, none of them negative");
  for (size_t index = 0; index < rank; ++index) {
    routines::WindowAxis& axis = window[index];
    const int64_t extra = extras.empty() ? 0 : extras[index];
    if (extra < 0 || extra >= std::max(axis.stride, axis.dilation))
      Fail("output_padding ", ShapeText(extras), " must be from 0 to below the stride ", axis.stride,
           " or the dilation ", axis.dilation, " along spatial axis ", index);
    SizeTransposedAxis(axis, attributes.auto_pad, extra,
                       lengths.empty() ? std::nullopt : std::optional(ScaledLength(lengths[index], 1)));
  }
  return window;
}

}  // namespace

routines::SlidingWindow WindowOf(const ConvolutionSettings& settings, const ImageShape& image, Dims weights) {
  WindowAttributes attributes = settings.window;
  attributes.kernel = weights.subspan(2);
  return settings.is_transposed ? TransposedWindow(settings, attributes, image.spatial)
                                : SlideWindow(attributes, image.spatial);
}

int64_t CheckFilters(const Inputs& inputs, size_t weights, size_t bias, int64_t groups, bool is_transposed) {
  const Dims shape = inputs[weights].shape();
  if (shape.size() < 3)
    Fail("the weights ", inputs.NameOf(weights),
         " must have two axes of channels and a kernel, but have shape ", DimsText(shape));
  if (groups < 1) Fail("group must be 1 or more, but is ", groups);
  if (IsKnown(shape[0]) && shape[0] % groups != 0)
    Fail("group ", groups, " does not divide the ", shape[0], is_transposed ? " input" : " output",
         " channels of the weights ", DimsText(shape));
  int64_t outputs = shape[is_transposed ? 1 : 0];
  if (is_transposed && groups > 1) outputs = IsKnown(outputs) ? ScaledLength(outputs, groups) : kUnknown;
  if (bias < inputs.size() && inputs.Has(bias) && !MayEqual(inputs[bias].shape(), {&outputs, 1}))
    Fail("the bias ", inputs.NameOf(bias), " has shape ", DimsText(inputs[bias].shape()),
         ", but the weights ", DimsText(shape), " need ", DimsText({&outputs, 1}));
  return outputs;
}

void CheckResidual(const Inputs& inputs, size_t residual, Dims output) {
  if (inputs.Has(residual) && !MayEqual(inputs[residual].shape(), output))
    Fail(inputs.NameOf(residual), " has shape ", DimsText(inputs[residual].shape()), ", but the output has ",
         DimsText(output));
}

bool CanPackFilters(const Inputs& constants, size_t weights, size_t bias, int64_t groups,
                    bool is_transposed) {
  try {
    CheckFilters(constants, weights, bias, groups, is_transposed);
  } catch (const Error&) {
    return false;  // Infer reports it.
  }
  return constants[weights].size() > 0;
}

FixedShape InferConvolution(const ConvolutionSettings& settings, const Inputs& inputs, size_t weights_input,
                            size_t bias_input) {
  const ImageShape image(inputs, kImage, settings.channels_last);
  const int64_t outputs =
      CheckFilters(inputs, weights_input, bias_input, settings.groups, settings.is_transposed);
  const Dims weights = inputs[weights_input].shape();
  const Dims kernel_shape = settings.window.kernel;
  if (!kernel_shape.empty() && (!IsKnown(kernel_shape) || !MayEqual(kernel_shape, weights.subspan(2))))
    Fail("kernel_shape ", ShapeText(kernel_shape), " differs from that of the weights ", DimsText(weights));
  const int64_t taken = weights[settings.is_transposed ? 0 : 1];
  const int64_t sharing = settings.is_transposed ? 1 : settings.groups;
  if (IsKnown(image.channels) &&
      (image.channels % sharing != 0 || !MayEqual(image.channels / sharing, taken)))
    Fail("the input has ", image.channels, " channels, but the weights ", DimsText(weights), " with group ",
         settings.groups, " take ", sharing > 1 ? Concat(sharing, " times ") : "", taken);
  routines::SlidingWindow window = WindowOf(settings, image, weights);
  for (routines::WindowAxis& axis : window.axes) {
    // A length that is kept keeps its symbol, which proves that a residual fits.
    const bool pads_to_same = settings.window.auto_pad == AutoPad::kSameUpper ||
                              settings.window.auto_pad == AutoPad::kSameLower ||
                              axis.pad_before + axis.pad_after + 1 == axis.extent();
    if (!settings.is_transposed && !IsKnown(axis.input) && IsKnown(axis.kernel) && axis.stride == 1 &&
        pads_to_same)
      axis.output = axis.input;
  }
  return image.With(outputs, window);
}

void ComputeConvolution(const Context& context, const ConvolutionSettings& settings,
                        const routines::Filters* prepacked, const Inputs& inputs, Outputs& outputs,
                        const microkernels::Activation& activation, const TensorView& residual) {
  const TensorView y = outputs.Make(0);
  if (y.size() == 0) return;
  std::optional<routines::Filters> packed;
  if (prepacked == nullptr) {
    prepacked = &packed.emplace(inputs[kWeights], inputs[kBias], settings.groups, settings.is_transposed,
                                context.instruction_set(), context.TeamFor(inputs[kWeights]));
  }
  const ImageShape image(inputs, kImage, settings.channels_last);
  routines::RunConvolution(context,
                           {.filters = *prepacked,
                            .window = WindowOf(settings, image, inputs[kWeights].shape()),
                            .is_transposed = settings.is_transposed,
                            .activation = activation},
                           {inputs[kImage], residual, y, settings.channels_last});
}

microkernels::Activation ReadActivation(std::string_view name, std::span<const float>& parameters) {
  using microkernels::Activation;
  using enum Activation::Kind;
  struct Named {
    std::string_view name;
    size_t parameters;
    Activation activation;
  };
  static constexpr Named kActivations[] = {{"", 0, {}},
                                           {"Relu", 0, {kClamp, 0}},
                                           {"Clip", 2, {}},
                                           {"LeakyRelu", 1, {kLeakyRelu}},
                                           {"HardSigmoid", 2, {kHardSigmoid}},
                                           {"HardSwish", 0, {kHardSwish, 1.0F / 6, 0.5F}},
                                           {"Sigmoid", 0, {kSigmoid}},
                                           {"Tanh", 0, {kTanh}},
                                           {"Silu", 0, {kSilu}}};
  const Named* found = std::ranges::find(kActivations, name, &Named::name);
  if (found == std::end(kActivations))
    Fail("unknown activation '", name, "'; the choices are ",
         Join(std::span(kActivations).subspan(1), [](const Named& item) { return item.name; }));
  if (parameters.size() < found->parameters)
    Fail("the activation ", name, " takes ", found->parameters, " activation_params, but has ",
         parameters.size());
  Activation activation = found->activation;
  if (found->parameters > 0) activation.alpha = parameters[0];
  if (found->parameters > 1) activation.beta = parameters[1];
  parameters = parameters.subspan(found->parameters);
  return activation;
}

}  // namespace opweave::ops
