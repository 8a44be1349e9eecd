// The types of 8 bits or fewer. An element is a byte with its code in the low bits, as in ml_dtypes.
#pragma once

#include <array>
#include <span>

#include "opweave/base/element_type.h"

namespace opweave::runtime {

/// The value of each byte, for a narrow type, int8 or uint8. float32 holds them all exactly.
const std::array<float, 256>& ValuesOfBytes(int32_t type);

/// A spec lists the choices of `round_mode` in this order.
enum class ExponentRounding { kUp, kDown, kNearest };

struct NarrowRounding {
  /// Otherwise a float that is too large becomes infinity, or NaN in a type without one.
  bool saturates = true;
  ExponentRounding of_exponent = ExponentRounding::kUp;  ///< For float8_e8m0fnu.
};

/// For a narrow type of float. It rounds to nearest even.
uint8_t EncodeNarrowFloat(int32_t type, float x, NarrowRounding rounding = {});

/// The bytes that so many elements take in a file.
constexpr uint64_t PackedBytes(int32_t type, uint64_t count) {
  return InfoOf(type).bits < 8 ? (count * InfoOf(type).bits + 7) / 8 : count * ElementSize(type);
}

/// Between elements of 1, 2, 4 or 8 bits and their packed form, in which the first has the lowest bits.
void UnpackBits(const uint8_t* packed, int bits, std::span<uint8_t> elements);
void PackBits(std::span<const uint8_t> elements, int bits, uint8_t* packed);

}  // namespace opweave::runtime
