// Turns a TensorProto into a Tensor, however it stores its data. Internal to the model loader.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "opweave/base/tensor.h"
#include "opweave/onnx/external_data.h"
#include "opweave/onnx/wire_message.h"

namespace opweave::runtime {

/// Where the data of a message's tensors comes from.
struct TensorStorage {
  DataFolders folders;
  /// Copies a large part of the message's bytes. For a file, it does so without keeping them in memory twice.
  std::function<void(std::string_view part, std::span<std::byte> target)> copy_large;
};

Tensor DecodeTensor(const WireMessage& source, const TensorStorage& storage);

struct ExpandedTensor {
  Tensor dense;
  size_t zero_bytes;  ///< Of the elements that were not stored. They take no memory until they are written.
};

ExpandedTensor DecodeSparseTensor(const WireMessage& source, const TensorStorage& storage);

}  // namespace opweave::runtime
