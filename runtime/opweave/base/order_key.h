#pragma once

#include <bit>
#include <cstdint>

namespace opweave::scalar {

/// An integer that sorts as the number does. The two zeros have one key. A NaN's lies beyond the infinity of
/// its sign.
constexpr uint64_t OrderKey(double x) {
  const auto bits = std::bit_cast<int64_t>(x + 0.0);
  return static_cast<uint64_t>(bits ^ ((bits >> 63) | INT64_MIN));
}

}  // namespace opweave::scalar
