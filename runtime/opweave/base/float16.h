#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace opweave::runtime {

/// IEEE 754 binary16. Conversions round to nearest even and quieten NaN, as the hardware does.
struct Float16 {
  static constexpr uint16_t kInfinityBits = 0x7C00;

  uint16_t bits;

  static constexpr Float16 From(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7FFFFFFFU;
    uint32_t half = kInfinityBits;
    if (magnitude > 0x7F800000U) {
      half = 0x7E00U | ((magnitude >> 13) & 0x3FFU);
    } else if (magnitude < 0x38800000U) {
      // Beside 0.5, the last place of a float is that of a subnormal half, so the sum rounds for us.
      half = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    } else if (magnitude < 0x47800000U) {
      half = (magnitude - 0x38000000U + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
    }
    return {static_cast<uint16_t>(((word >> 16) & 0x8000U) | half)};
  }

  constexpr float ToFloat() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    uint32_t word = (magnitude << 13) + 0x38000000U;
    if (magnitude >= kInfinityBits) {
      word = (magnitude << 13) | (magnitude > kInfinityBits ? 0x7FC00000U : 0x7F800000U);
    } else if (magnitude < 0x400U) {
      word = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return std::bit_cast<float>(word | ((bits & 0x8000U) << 16));
  }
};

/// The upper half of a float. Narrowing rounds to nearest even and quietens NaN.
struct Bfloat16 {
  static constexpr uint16_t kInfinityBits = 0x7F80;

  uint16_t bits;

  static constexpr Bfloat16 From(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;
    return {static_cast<uint16_t>((is_nan ? word | 0x400000U : word + 0x7FFFU + ((word >> 16) & 1U)) >> 16)};
  }

  constexpr float ToFloat() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, Bfloat16>;

}  // namespace opweave::runtime
