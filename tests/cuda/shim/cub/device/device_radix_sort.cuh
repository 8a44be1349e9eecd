// A stand-in for the one CUB algorithm that the kernels use.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>

namespace cub {

struct DeviceRadixSort {
  /// A stable sort on bits `first_bit` up to `end_bit`. With no scratch space, it only says how much it
  /// needs.
  template <class Key, class Value>
  static cudaError_t SortPairs(void* scratch, size_t& scratch_bytes, const Key* keys, Key* sorted_keys,
                               const Value* values, Value* sorted_values, int64_t count, int first_bit,
                               int end_bit, cudaStream_t stream) {
    scratch_bytes = count * sizeof(int64_t);
    if (scratch == nullptr) return cudaSuccess;
    return shim::Enqueue(stream, [=] {
      const auto digits = [&](int64_t index) {
        return (keys[index] & ((Key{1} << end_bit) - 1)) >> first_bit;
      };
      auto* order = static_cast<int64_t*>(scratch);
      std::iota(order, order + count, 0);
      std::stable_sort(order, order + count, [&](int64_t a, int64_t b) { return digits(a) < digits(b); });
      for (int64_t index = 0; index < count; ++index) {
        sorted_keys[index] = keys[order[index]];
        sorted_values[index] = values[order[index]];
      }
    });
  }
};

}  // namespace cub
