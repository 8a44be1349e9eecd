// Working on a device other than the thread's current one.
#pragma once

#include <memory>

#include "opweave/cuda/backend.h"
#include "opweave/cuda/driver.h"
#include "opweave/cuda/launch.cuh"

namespace opweave::cuda {

inline int CurrentDevice() {
  int device = 0;
  Check(cudaGetDevice(&device), "find a GPU");
  return device;
}

/// Makes a device current for a while. It goes back through the driver, because cudaSetDevice would create a
/// context, which takes hundreds of MiB, on a device that the thread may never have used.
class DeviceScope {
 public:
  explicit DeviceScope(int device) {
    if (device == kCurrentDevice || device == CurrentDevice()) return;
    previous_ = driver::CurrentContext();
    restore_ = driver::ContextSetter();
    Check(cudaSetDevice(device), "select the GPU");
  }
  ~DeviceScope() {
    if (restore_ != nullptr) restore_(previous_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void* previous_ = nullptr;
  int (*restore_)(void*) = nullptr;
};

/// Memory on the current device that is allocated and freed in a stream's order, which a CUDA graph can
/// capture. It is freed with that device current, since each device has a default stream of its own.
inline std::shared_ptr<void> AllocateOnStream(size_t bytes, cudaStream_t stream) {
  const int device = CurrentDevice();
  void* memory = nullptr;
  Check(cudaMallocAsync(&memory, std::max<size_t>(bytes, 1), stream), "allocate device memory");
  return {memory, [stream, device](void* allocated) {
            try {
              const DeviceScope scope(device);
              cudaFreeAsync(allocated, stream);
            } catch (const Error&) {
              return;  // CUDA has shut down or failed, and has taken the memory with it.
            }
          }};
}

}  // namespace opweave::cuda
