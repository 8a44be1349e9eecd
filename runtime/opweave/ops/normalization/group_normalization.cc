#include "opweave/ops/normalization/group_normalization.h"

#include "opweave/ops/common/channels.h"

namespace opweave::ops {

void GroupNormalizationOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int64_t channels = ChannelsOf(inputs, attributes.channels_last).channels;
  const int64_t groups = attributes.num_groups;
  if (groups < 1) Fail("num_groups must be at least 1, not ", groups);
  if (IsKnown(channels) && channels % groups != 0)
    Fail("num_groups ", groups, " does not divide the ", channels, " channels");
  for (const size_t input : {kScale, kBias}) {
    if (!MayEqual(inputs[input].shape(), Dims(&groups, 1))) CheckPerChannel(inputs, input, channels);
  }
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void GroupNormalizationOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                               Outputs& outputs) {
  RunGroupNormalization(context, ChannelsOf(inputs, attributes.channels_last), attributes.num_groups,
                        attributes.epsilon, inputs, outputs);
}

}  // namespace opweave::ops
