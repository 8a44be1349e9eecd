#pragma once

#include <cstddef>
#include <cstdint>

#include "opweave/base/element_type.h"
#include "opweave/base/shape.h"

namespace opweave::runtime {

enum class Device : int32_t { kUndefined = 0, kCpu = 1, kCuda = 2 };

constexpr const char* DeviceName(Device device) {
  if (device == Device::kCpu) return "cpu";
  return device == Device::kCuda ? "cuda" : "undefined";
}

/// A cudaStream_t and the index of its device, which is -1 for whichever is current.
struct DeviceStream {
  void* handle = nullptr;
  int32_t device = -1;
};

/// A tensor that owns nothing, laid out as a C struct.
struct TensorView {
  void* data;
  const int64_t* dims;
  const int64_t* strides;  ///< In elements; null when the tensor is dense and row-major.
  uint32_t rank;
  int32_t element_type;
  Device device;

  Dims shape() const { return {dims, rank}; }
  int64_t size() const { return ElementCount(shape()); }
  std::byte* bytes() const { return static_cast<std::byte*>(data); }

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
};

/// Whether `strides`, in elements, are those of a dense row-major tensor.
bool IsDense(Dims shape, const int64_t* strides);

/// Writes the stride of each axis in bytes. An axis of length 1 gets 0, so that it broadcasts.
void ByteStrides(const TensorView& view, int64_t* strides);

inline bool RangesOverlap(const void* a, size_t a_bytes, const void* b, size_t b_bytes) {
  const uintptr_t distance = reinterpret_cast<uintptr_t>(b) - reinterpret_cast<uintptr_t>(a);
  return distance < a_bytes || 0 - distance < b_bytes;
}

/// Whether two views may share a byte. Views that interleave at a regular period do not.
bool MayOverlap(const TensorView& a, const TensorView& b);

/// Whether two indices of the view may name the same memory.
bool MayOverlapItself(const TensorView& view);

/// Whether both views put the same elements, in row-major order, at the same addresses.
bool SameElements(const TensorView& a, const TensorView& b);

}  // namespace opweave::runtime
