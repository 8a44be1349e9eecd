// What the operators that treat each channel as a whole share: global pools and normalisations.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {

/// The layout of the first input, which need have no spatial axis. Lengths may be unknown.
routines::ChannelLayout ChannelsOf(const Inputs& inputs, bool channels_last);

/// Throws unless the input may be a list with one value for each channel.
void CheckPerChannel(const Inputs& inputs, size_t input, int64_t channels);

/// Makes the first output: the first input, with each group of channels normalised by its own moments. The
/// next two inputs are the scale and the bias, with a value for each channel or each group.
void RunGroupNormalization(const Context& context, const routines::ChannelLayout& layout, int64_t groups,
                           double epsilon, const Inputs& inputs, Outputs& outputs);

}  // namespace opweave::ops
