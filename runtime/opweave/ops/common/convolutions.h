// What Conv, FusedConv and ConvTranspose share. Their first inputs are the image, the weights and the bias.
#pragma once

#include <memory>
#include <string_view>

#include "opweave/op/outputs.h"
#include "opweave/ops/common/images.h"
#include "opweave/routines/convolution/driver.h"

namespace opweave::ops {

/// The attributes of a convolution, whichever spec they come from.
struct ConvolutionSettings {
  template <class Attributes>
  static ConvolutionSettings From(const Attributes& attributes) {
    ConvolutionSettings settings{.window = {attributes.kernel_shape, attributes.strides, attributes.dilations,
                                            attributes.pads, static_cast<AutoPad>(attributes.auto_pad)},
                                 .groups = attributes.group,
                                 .channels_last = attributes.channels_last};
    if constexpr (requires { attributes.output_shape; }) {
      settings.is_transposed = true;
      settings.output_shape = attributes.output_shape;
      settings.output_padding = attributes.output_padding;
    }
    return settings;
  }

  WindowAttributes window;  ///< Its kernel may be left out.
  int64_t groups;
  bool channels_last;
  bool is_transposed = false;
  Dims output_shape = {};
  Dims output_padding = {};
};

/// Checks the image, the weights and any bias, and gives the shape of the output.
FixedShape InferConvolution(const ConvolutionSettings& settings, const Inputs& inputs,
                            size_t weights_input = 1, size_t bias_input = 2);

routines::SlidingWindow WindowOf(const ConvolutionSettings& settings, const ImageShape& image, Dims weights);

/// The output channels of some weights. Throws unless they suit the bias and the groups.
int64_t CheckFilters(const Inputs& inputs, size_t weights, size_t bias, int64_t groups, bool is_transposed);

/// Throws if the residual is given and differs in shape from the output.
void CheckResidual(const Inputs& inputs, size_t residual, Dims output);

/// Whether constant weights and their bias are worth packing, and pass CheckFilters.
bool CanPackFilters(const Inputs& constants, size_t weights, size_t bias, int64_t groups, bool is_transposed);

/// For a State whose only member is its Filters.
template <class State>
std::shared_ptr<const State> PrepareConvolution(InstructionSet instruction_set,
                                                const ConvolutionSettings& settings,
                                                const Inputs& constants) {
  if (!CanPackFilters(constants, 1, 2, settings.groups, settings.is_transposed)) return nullptr;
  return std::make_shared<State>(
      State{{constants[1], constants[2], settings.groups, settings.is_transposed, instruction_set}});
}

/// `prepacked` is null, or stands in for the weights and the bias.
void ComputeConvolution(const Context& context, const ConvolutionSettings& settings,
                        const routines::Filters* prepacked, const Inputs& inputs, Outputs& outputs,
                        const microkernels::Activation& activation = {}, const TensorView& residual = {});

/// One of FusedConv's activations. Its parameters are removed from the front of `parameters`.
microkernels::Activation ReadActivation(std::string_view name, std::span<const float>& parameters);

}  // namespace opweave::ops
