#include "opweave/ops/common/channels.h"

#include "opweave/ops/common/float_copies.h"
#include "opweave/routines/channel_normalization.h"

namespace opweave::ops {
namespace {

/// Writes a value for each channel, from a list with one for each channel or each group.
void SpreadOverChannels(const Context& context, const TensorView& list, int64_t channels, double* values) {
  CopyFloats(context, list, ShapedLike(list, kFloat64, values));
  const int64_t repeats = channels / list.size();
  for (int64_t channel = channels - 1; repeats > 1 && channel > 0; --channel)
    values[channel] = values[channel / repeats];
}

}  // namespace

routines::ChannelLayout ChannelsOf(const Inputs& inputs, bool channels_last) {
  const Dims shape = inputs[0].shape();
  if (shape.size() < 2)
    Fail(inputs.NameOf(0), " must have a batch and channels, but has shape ", DimsText(shape));
  return {shape[0], channels_last ? shape.back() : shape[1],
          CountOf(shape.subspan(channels_last ? 1 : 2, shape.size() - 2)), channels_last};
}

void CheckPerChannel(const Inputs& inputs, size_t input, int64_t channels) {
  if (!MayEqual(inputs[input].shape(), Dims(&channels, 1)))
    Fail(inputs.NameOf(input), " must have shape ", DimsText(Dims(&channels, 1)),
         ", a value for each channel, but has ", DimsText(inputs[input].shape()));
}

void RunGroupNormalization(const Context& context, const routines::ChannelLayout& layout, int64_t groups,
                           double epsilon, const Inputs& inputs, Outputs& outputs) {
  const TensorView output = outputs.Make(0);
  if (output.size() == 0) return;
  const auto scales = context.Scratch<double>(layout.channels);
  const auto biases = context.Scratch<double>(layout.channels);
  SpreadOverChannels(context, inputs[1], layout.channels, scales.data());
  SpreadOverChannels(context, inputs[2], layout.channels, biases.data());
  InComputedType(context, inputs[0], output, [&](const TensorView& x, const TensorView& y) {
    routines::NormalizeGroups(context, layout, layout.channels / groups,
                              {scales.data(), biases.data(), epsilon}, x, y);
  });
}

}  // namespace opweave::ops
