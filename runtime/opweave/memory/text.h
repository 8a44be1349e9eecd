// Copies elements of any type, with their text counted against the memory limit.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "opweave/memory/byte_copy.h"

namespace opweave::runtime {

/// The heap bytes of a string of this length, given the small-string optimisation.
constexpr size_t BytesOutside(size_t length) {
  constexpr size_t kLongestInside = 15;
  return length > kLongestInside ? length + 1 : 0;
}

/// Counts text that a node is about to copy. Throws Error if the current memory budget has no room.
void ReserveText(uint64_t bytes);

inline void CopyElement(std::string_view from, std::string& to) {
  if (const size_t bytes = BytesOutside(from.size()); bytes > 0) ReserveText(bytes);
  to = from;
}

template <class T>
requires std::is_trivially_copyable_v<T>
void CopyElement(const T& from, T& to) { to = from; }

/// As std::copy_n, for ranges that do not overlap.
template <class T>
T* CopyElements(const T* from, int64_t count, T* to) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    CopyBytes(from, count * sizeof(T), to);
  } else {
    for (int64_t at = 0; at < count; ++at) CopyElement(from[at], to[at]);
  }
  return to + count;
}

}  // namespace opweave::runtime
