// Turns a TensorProto into a Tensor, however it stores its data. Internal to the model loader.
#pragma once

#include <filesystem>
#include <optional>

#include "opweave/base/tensor.h"
#include "opweave/model/wire.pb.h"

namespace opweave::runtime {

/// Where external data may lie; absent for a model that came as bytes.
using DataFolder = std::optional<std::filesystem::path>;

/// Frees the message's raw data, so that a model's weights are not held twice.
Tensor DecodeTensor(wire::Tensor& source, const DataFolder& folder);

/// Expands a sparse tensor into a dense one.
Tensor DecodeSparseTensor(wire::SparseTensor& source, const DataFolder& folder);

}  // namespace opweave::runtime
