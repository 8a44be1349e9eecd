#pragma once

#include "opweave/cuda/backend.h"
#include "opweave/cuda/launch.cuh"

namespace opweave::cuda {

/// Makes a device current for a while.
class DeviceScope {
 public:
  explicit DeviceScope(int device) {
    if (device == kCurrentDevice) return;
    Check(cudaGetDevice(&previous_), "find a GPU");
    Check(cudaSetDevice(device), "select the GPU");
  }
  ~DeviceScope() {
    if (previous_ != kCurrentDevice) cudaSetDevice(previous_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_ = kCurrentDevice;
};

}  // namespace opweave::cuda
