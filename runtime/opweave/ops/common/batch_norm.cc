#include "opweave/ops/common/batch_norm.h"

#include "opweave/ops/common/channels.h"
#include "opweave/ops/common/float_copies.h"
#include "opweave/routines/channel_normalization.h"

namespace opweave::ops {
namespace {

/// Each set of parameters counts as a channel.
class BatchNormChannels {
 public:
  static constexpr size_t kScale = 1;
  static constexpr size_t kBias = 2;
  static constexpr size_t kMean = 3;
  static constexpr size_t kVariance = 4;

  /// Checks the parameters' shapes.
  BatchNormChannels(const BatchNormSettings& settings, const Inputs& inputs) {
    const Dims shape = inputs[0].shape();
    layout_ = shape.size() == 1 ? routines::ChannelLayout{shape[0], 1, 1, false}
                                : ChannelsOf(inputs, settings.channels_last);
    if (!settings.allows_per_activation || inputs[kScale].rank < 2 || shape.size() < 3) {
      for (size_t input = kScale; input <= kVariance; ++input)
        CheckPerChannel(inputs, input, layout_.channels);
      return;
    }
    FixedShape places;
    places.Append(layout_.channels).Append(shape.subspan(settings.channels_last ? 1 : 2, shape.size() - 2));
    for (size_t input = kScale; input <= kVariance; ++input) {
      if (!MayEqual(inputs[input].shape(), places.view()))
        Fail(inputs.NameOf(input), " must have shape ", DimsText(places.view()),
             " when spatial is 0, but has ", DimsText(inputs[input].shape()));
    }
    if (settings.channels_last) transposed_rows_ = layout_.channels;
    layout_ = {layout_.batch, CountOf(places.view()), 1, true};
  }

  const routines::ChannelLayout& layout() const { return layout_; }

  void Read(const Context& context, const TensorView& parameter, double* values) const {
    CopyFloats(context, parameter, ShapedLike(parameter, kFloat64, values));
    if (transposed_rows_ > 0) Transpose(context, transposed_rows_, values);
  }

  /// It may reorder the values.
  void Write(const Context& context, double* values, const TensorView& parameter) const {
    if (transposed_rows_ > 0 && layout_.channels > 0)
      Transpose(context, layout_.channels / transposed_rows_, values);
    CopyFloats(context, ShapedLike(parameter, kFloat64, values), parameter);
  }

 private:
  void Transpose(const Context& context, int64_t rows, double* values) const {
    const int64_t columns = layout_.channels / rows;
    const auto copy = context.Scratch<double>(layout_.channels);
    std::copy_n(values, layout_.channels, copy.data());
    for (int64_t at = 0; at < layout_.channels; ++at) values[at % columns * rows + at / columns] = copy[at];
  }

  routines::ChannelLayout layout_;
  int64_t transposed_rows_ = 0;  ///< Not 0 if the parameters have their channels first, and x has them last.
};

/// Makes the outputs that training adds.
void ReportBatch(const Context& context, const BatchNormChannels& channels, double momentum,
                 const routines::Moments* moments, const Inputs& inputs, Outputs& outputs) {
  const int64_t count = channels.layout().channels;
  const auto values = context.Scratch<double>(count);
  for (size_t output = 1; output < outputs.count(); ++output) {
    if (!outputs.Wants(output)) continue;
    const bool is_mean = output % 2 == 1;
    channels.Read(context, inputs[is_mean ? BatchNormChannels::kMean : BatchNormChannels::kVariance],
                  values.data());
    for (int64_t channel = 0; channel < count; ++channel) {
      const double own = is_mean ? moments[channel].mean : moments[channel].variance;
      values[channel] = output <= 2 ? values[channel] * momentum + own * (1 - momentum) : own;
    }
    channels.Write(context, values.data(), outputs.Make(output));
  }
}

}  // namespace

void InferBatchNorm(const BatchNormSettings& settings, const Inputs& inputs, size_t declared_outputs,
                    OutputFacts& outputs) {
  const BatchNormChannels checked(settings, inputs);
  outputs.Set(0, inputs[0].element_type, inputs[0].shape());
  const TensorView& mean = inputs[BatchNormChannels::kMean];
  for (size_t output = 1; output < declared_outputs; ++output)
    outputs.Set(output, mean.element_type, mean.shape());
}

void RunBatchNorm(const Context& context, const BatchNormSettings& settings, const Inputs& inputs,
                  Outputs& outputs) {
  const BatchNormChannels channels(settings, inputs);
  const int64_t count = channels.layout().channels;
  const auto moments = context.Scratch<routines::Moments>(count);
  const auto lists = context.Scratch<double>(2 * count);
  const auto maps = context.Scratch<double>(routines::kMapElements * count);
  double* first = lists.data();
  double* second = first + count;
  InComputedType(context, inputs[0], outputs.Make(0), [&](const TensorView& x, const TensorView& y) {
    if (settings.is_training) {
      routines::MeasureBatch(context, channels.layout(), x, moments.data());
      ReportBatch(context, channels, settings.momentum, moments.data(), inputs, outputs);
    } else {
      channels.Read(context, inputs[BatchNormChannels::kMean], first);
      channels.Read(context, inputs[BatchNormChannels::kVariance], second);
      for (int64_t channel = 0; channel < count; ++channel)
        moments[channel] = {first[channel], second[channel]};
    }
    if (y.size() == 0) return;
    channels.Read(context, inputs[BatchNormChannels::kScale], first);
    channels.Read(context, inputs[BatchNormChannels::kBias], second);
    routines::WriteMaps(moments.data(), {first, second, settings.epsilon}, count, x.element_type,
                        maps.data());
    routines::MapImages(context, channels.layout(), maps.data(), x, y);
  });
}

}  // namespace opweave::ops
