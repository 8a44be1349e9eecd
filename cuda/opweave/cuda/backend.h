// The CUDA backend and device memory. Everything here throws opweave::Error, with CUDA's reason, if there
// is no GPU or no driver.
#pragma once

#include <memory>
#include <vector>

#include "opweave/base/device_backend.h"

struct CUstream_st;

namespace opweave::cuda {

/// A cudaStream_t. Null is the legacy default stream.
using Stream = CUstream_st*;

/// Whichever device is current when a call is made.
inline constexpr int kCurrentDevice = -1;

/// 0 without a GPU or a driver; never throws.
int DeviceCount();

/// Tensors that it allocates are freed in the stream's order, so the stream must outlive them.
std::shared_ptr<const runtime::DeviceBackend> MakeBackend(Stream stream = nullptr,
                                                          int device = kCurrentDevice);

struct OperatorKernels;
using Families = std::vector<runtime::List<OperatorKernels>>;

/// How a kernel reports an index that is out of range.
enum class IndexErrors {
  kFlag,   ///< It skips the index and sets the flag that TakeIndexError reads.
  kThrow,  ///< It waits for the stream and throws. While a graph is captured it cannot, and uses the flag.
};

/// A backend with these kernels in place of the built-in ones.
std::shared_ptr<const runtime::DeviceBackend> MakeBackend(Families families, Stream stream, int device,
                                                          IndexErrors index_errors = IndexErrors::kFlag);

// These three wait for the stream, which must belong to the device or to that of the tensor.

runtime::Tensor ToDevice(const runtime::Tensor& host, Stream stream = nullptr, int device = kCurrentDevice);
runtime::Tensor ToHost(const runtime::Tensor& device, Stream stream = nullptr);

/// Whether a kernel on the device has skipped an index that was out of range since the last call.
bool TakeIndexError(Stream stream = nullptr, int device = kCurrentDevice);

}  // namespace opweave::cuda
