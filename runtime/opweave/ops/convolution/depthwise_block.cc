#include "opweave/ops/convolution/depthwise_block.h"

#include <optional>

#include "opweave/ops/common/convolutions.h"
#include "opweave/routines/convolution/block.h"

namespace opweave::ops {
namespace {

constexpr size_t kBlockLayers = 3;

/// The output channels of a layer that takes `channels`. Its bias is the input after its weights.
int64_t CheckBlockLayer(const Inputs& inputs, size_t weights, int64_t channels) {
  if (!inputs.Has(weights)) {
    if (inputs.Has(weights + 1)) Fail(inputs.NameOf(weights + 1), " needs ", inputs.NameOf(weights));
    return channels;
  }
  const int64_t outputs = CheckFilters(inputs, weights, weights + 1, 1, false);
  const Dims shape = inputs[weights].shape();
  const std::array<int64_t, 4> expected = weights == DepthwiseBlockOp::kW
                                              ? std::array<int64_t, 4>{channels, 1, kUnknown, kUnknown}
                                              : std::array<int64_t, 4>{kUnknown, channels, 1, 1};
  if (!MayEqual(shape, expected) || std::ranges::count(shape, 0) > 0)
    Fail(inputs.NameOf(weights), " must have shape ", DimsText(expected), " and some elements, but has ",
         DimsText(shape));
  if (weights == DepthwiseBlockOp::kW && outputs == 1)
    Fail("a depthwise convolution needs two channels or more");
  return outputs;
}

std::array<microkernels::Activation, kBlockLayers> BlockActivations(
    const DepthwiseBlockOp::Attributes& attributes) {
  if (attributes.activations.size() != kBlockLayers)
    Fail("activations must have ", kBlockLayers, " names, but has ", attributes.activations.size());
  std::span<const float> parameters = attributes.activation_params;
  std::array<microkernels::Activation, kBlockLayers> activations;
  for (size_t layer = 0; layer < kBlockLayers; ++layer)
    activations[layer] = ReadActivation(attributes.activations[layer], parameters);
  return activations;
}

routines::SlidingWindow BlockWindow(const DepthwiseBlockOp::Attributes& attributes, const Inputs& inputs) {
  return SlideWindow({inputs[DepthwiseBlockOp::kW].shape().subspan(2), attributes.strides,
                      attributes.dilations, attributes.pads, static_cast<AutoPad>(attributes.auto_pad)},
                     ImageShape(inputs, DepthwiseBlockOp::kX, true).spatial);
}

std::optional<routines::Filters> PackBlockLayer(const Inputs& inputs, size_t weights,
                                                InstructionSet instruction_set) {
  if (!inputs.Has(weights)) return std::nullopt;
  return routines::Filters(inputs[weights], inputs[weights + 1],
                           weights == DepthwiseBlockOp::kW ? inputs[weights].dims[0] : 1, false,
                           instruction_set);
}

}  // namespace

struct DepthwiseBlockOp::State {
  State(const Inputs& inputs, InstructionSet instruction_set)
      : layers{PackBlockLayer(inputs, kExpandW, instruction_set), PackBlockLayer(inputs, kW, instruction_set),
               PackBlockLayer(inputs, kProjectW, instruction_set)} {}

  std::array<std::optional<routines::Filters>, kBlockLayers> layers;
};

void DepthwiseBlockOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  BlockActivations(attributes);
  const ImageShape image(inputs, kX, true);
  int64_t channels = image.channels;
  for (const size_t weights : {kExpandW, kW, kProjectW})
    channels = CheckBlockLayer(inputs, weights, channels);
  const FixedShape shape = image.With(channels, BlockWindow(attributes, inputs));
  if (inputs.Has(kZ) && !inputs.Has(kProjectW)) Fail("z needs project_w");
  CheckResidual(inputs, kZ, shape.view());
  outputs.Set(kY, kFloat32, shape.view());
}

std::shared_ptr<const DepthwiseBlockOp::State> DepthwiseBlockOp::Prepare(InstructionSet instruction_set,
                                                                         const Attributes& /*attributes*/,
                                                                         const Inputs& constants) {
  for (const size_t weights : {kExpandW, kW, kProjectW}) {
    if (constants.Has(weights) && !CanPackFilters(constants, weights, weights + 1, 1, false)) return nullptr;
  }
  return std::make_shared<State>(constants, instruction_set);
}

void DepthwiseBlockOp::Run(const Context& context, const State* state, const Attributes& attributes,
                           const Inputs& inputs, Outputs& outputs) {
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  std::optional<State> packed;
  if (state == nullptr) state = &packed.emplace(inputs, context.instruction_set());
  const auto activations = BlockActivations(attributes);
  const auto layer = [&](size_t index) {
    const std::optional<routines::Filters>& filters = state->layers[index];
    return routines::BlockLayer{filters ? &*filters : nullptr, activations[index]};
  };
  const int64_t channels = y.shape().back();
  routines::RunDepthwiseBlock(context, {.expand = layer(0),
                                        .depthwise = layer(1),
                                        .project = layer(2),
                                        .window = BlockWindow(attributes, inputs),
                                        .batch = y.dims[0],
                                        .x = {inputs[kX].data, kFloat32, inputs[kX].shape().back()},
                                        .y = {y.data, kFloat32, channels},
                                        .residual = {inputs[kZ].data, kFloat32, channels}});
}

}  // namespace opweave::ops
