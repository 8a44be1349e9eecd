// Turns a ModelProto into a Model. Internal to the model loader.
#pragma once

#include "opweave/onnx/model.h"
#include "opweave/onnx/tensor_decoder.h"

namespace opweave::runtime {

Model ReadModel(const WireMessage& source, const TensorStorage& storage, const Limits& limits);

}  // namespace opweave::runtime
