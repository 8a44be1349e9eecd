// What all CUDA kernels share: launching, packs of elements, and division by a constant.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "opweave/base/error.h"
#include "opweave/cuda/backend.h"

#define OPWEAVE_DEVICE __device__ __forceinline__

namespace opweave::cuda {

using runtime::Bfloat16;
using runtime::Float16;

/// The largest block that tuning may choose. Kernels are compiled for it, which leaves each thread 128
/// registers.
inline constexpr int kMaxBlockSize = 512;

struct Launch {
  cudaStream_t stream;
  runtime::CudaTuning tuning;
  IndexErrors index_errors = IndexErrors::kFlag;
};

/// The entry points of one variant; one of the two is null, or both if it does not run on CUDA.
struct Kernel {
  void (*elementwise)(const runtime::Pass&, const Launch&) = nullptr;
  void (*routine)(runtime::RoutineCall&, const Launch&) = nullptr;
};

struct OperatorKernels {
  const char* library;
  const char* kernel;
  runtime::List<Kernel> variants;
};

inline void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Otherwise the caller's own next check would see this error again.
  cudaGetLastError();
  Fail("CUDA cannot ", action, ": ", cudaGetErrorString(status));
}

inline int64_t MaxBlocks() {
  int device = 0;
  int blocks = 0;
  Check(cudaGetDevice(&device), "find a GPU");
  Check(cudaDeviceGetAttribute(&blocks, cudaDevAttrMaxGridDimX, device), "query the GPU");
  return blocks;
}

using runtime::DivideUp;

template <class... Parameters>
void LaunchKernel(void (*kernel)(Parameters...), int64_t blocks, int64_t threads, cudaStream_t stream,
                  const std::type_identity_t<Parameters>&... arguments) {
  if (blocks == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(std::min(blocks, MaxBlocks())));
  config.blockDim = dim3(static_cast<unsigned>(threads));
  config.stream = stream;
  Check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/// Launches a kernel that walks `items` with ForEachItem.
template <class... Parameters>
void LaunchOverItems(void (*kernel)(Parameters...), int64_t items, const Launch& launch,
                     const std::type_identity_t<Parameters>&... arguments) {
  const auto [block_size, work_per_thread] = launch.tuning;
  LaunchKernel(kernel, DivideUp(items, block_size * work_per_thread), block_size, launch.stream,
               arguments...);
}

template <class Body>
OPWEAVE_DEVICE void ForEachItem(int64_t items, const Body& body) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
#pragma unroll 1
  for (int64_t item = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; item < items; item += threads)
    body(item);
}

// clang-format off
template <size_t kBytes> struct WordOf { using Type = uint4; };
template <> struct WordOf<1> { using Type = uint8_t; };
template <> struct WordOf<2> { using Type = uint16_t; };
template <> struct WordOf<4> { using Type = uint32_t; };
template <> struct WordOf<8> { using Type = uint64_t; };
// clang-format on

/// The unsigned type of a size, up to the 16 bytes of the widest access.
template <size_t kBytes>
using Word = typename WordOf<kBytes>::Type;

/// N consecutive elements, which move in the widest accesses that they fill. Addresses must be aligned to
/// those.
template <class T, int N>
struct Pack {
  using Access = Word<N * sizeof(T)>;
  static constexpr int kAccesses = N * sizeof(T) / sizeof(Access);

  static OPWEAVE_DEVICE Pack Load(const void* from) {
    Access words[kAccesses];
#pragma unroll
    for (int word = 0; word < kAccesses; ++word) words[word] = static_cast<const Access*>(from)[word];
    Pack pack;
    memcpy(&pack, words, sizeof(pack));
    return pack;
  }

  static OPWEAVE_DEVICE Pack Repeat(T value) {
    Pack pack;
#pragma unroll
    for (int lane = 0; lane < N; ++lane) pack.lanes[lane] = value;
    return pack;
  }

  OPWEAVE_DEVICE void Store(void* to) const {
    Access words[kAccesses];
    memcpy(words, this, sizeof(*this));
#pragma unroll
    for (int word = 0; word < kAccesses; ++word) static_cast<Access*>(to)[word] = words[word];
  }

  T lanes[N];
};

inline bool IsAligned(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer) % 16 == 0; }

/// Divides numbers below 2^31 by a multiplication and a shift.
struct Divider {
  Divider() = default;
  explicit Divider(uint32_t value)
      : divisor(value),
        shift(std::bit_width(value - 1)),
        multiplier(static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1)) {}

  OPWEAVE_DEVICE uint32_t Quotient(uint32_t number) const {
    return (__umulhi(number, multiplier) + number) >> shift;
  }

  uint32_t divisor;
  uint32_t shift;
  uint32_t multiplier;
};

}  // namespace opweave::cuda
