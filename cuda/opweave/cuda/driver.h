// The few calls that go to the driver, because the runtime's counterparts may create a context. The runtime
// finds them, so that nothing links the driver.
#pragma once

#include <cuda_runtime.h>

#include "opweave/base/error.h"

namespace opweave::cuda::driver {

template <class... Arguments>
auto Function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  if (function == nullptr) Fail("CUDA cannot find ", name, " in the driver");
  return reinterpret_cast<int (*)(Arguments...)>(function);
}

/// Null if the thread has none.
inline void* CurrentContext() {
  static const auto kGet = Function<void**>("cuCtxGetCurrent");
  void* context = nullptr;
  kGet(&context);
  return context;
}

inline auto ContextSetter() {
  static const auto kSet = Function<void*>("cuCtxSetCurrent");
  return kSet;
}

/// -1 for a pointer that CUDA does not know, such as an empty tensor's.
inline int DeviceOf(const void* pointer) {
  constexpr int kDeviceOrdinal = 9;
  static const auto kGet = Function<int*, int, const void*>("cuPointerGetAttribute");
  int device = 0;
  return kGet(&device, kDeviceOrdinal, pointer) == 0 ? device : -1;
}

}  // namespace opweave::cuda::driver
