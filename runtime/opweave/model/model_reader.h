// Turns a ModelProto into a Model. Internal to the model loader.
#pragma once

#include "opweave/model/model.h"
#include "opweave/model/tensor_decoder.h"

namespace opweave::runtime {

Model ReadModel(const WireMessage& source, const TensorStorage& storage, const Limits& limits);

}  // namespace opweave::runtime
