#include "opweave/ops/normalization/instance_normalization.h"

#include "opweave/ops/common/channels.h"

namespace opweave::ops {

void InstanceNormalizationOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                    OutputFacts& outputs) {
  const int64_t channels = ChannelsOf(inputs, attributes.channels_last).channels;
  CheckPerChannel(inputs, kScale, channels);
  CheckPerChannel(inputs, kBias, channels);
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void InstanceNormalizationOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                                  Outputs& outputs) {
  const routines::ChannelLayout layout = ChannelsOf(inputs, attributes.channels_last);
  RunGroupNormalization(context, layout, layout.channels, attributes.epsilon, inputs, outputs);
}

}  // namespace opweave::ops
