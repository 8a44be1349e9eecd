// Runs the kernel classes and the dispatch table on an NVIDIA GPU. This header needs no CUDA toolkit.
#pragma once

#include "opweave/cuda/backend.h"
#include "opweave/dispatch/kernel_context.h"

namespace opweave::cuda {

/// A context whose kernels take device tensors and run on `stream`, which belongs to `device`.
inline runtime::KernelContext Context(Stream stream = nullptr, int device = kCurrentDevice) {
  return runtime::KernelContext({.threads = 1, .device = MakeBackend(stream, device)});
}

}  // namespace opweave::cuda
