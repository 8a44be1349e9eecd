#include "opweave/base/narrow_types.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace opweave::runtime {
namespace {

constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();

struct FloatFormat {
  int sign;  ///< The mask of the sign bit.
  int mantissa_bits;
  int bias;
  int largest;   ///< The code of the largest finite value.
  int overflow;  ///< The code of infinity, or of NaN in a type without one.
  int nan;

  /// Whether the code of negative zero stands for NaN.
  constexpr bool has_one_zero() const { return nan == sign; }
};

constexpr FloatFormat FormatOf(int32_t type) {
  switch (type) {
    case kFloat8E4m3fn:
      return {0x80, 3, 7, 0x7E, 0x7F, 0x7F};
    case kFloat8E4m3fnuz:
      return {0x80, 3, 8, 0x7F, 0x80, 0x80};
    case kFloat8E5m2:
      return {0x80, 2, 15, 0x7B, 0x7C, 0x7E};
    case kFloat8E5m2fnuz:
      return {0x80, 2, 16, 0x7F, 0x80, 0x80};
    default:
      return {0x8, 1, 1, 0x7, 0x7, 0};
  }
}

constexpr float TwoToThe(int exponent) {
  return exponent >= -126 ? std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23)
                          : TwoToThe(exponent + 1) / 2;
}

constexpr float ValueOfByte(int32_t type, int byte) {
  const ElementTypeInfo& info = InfoOf(type);
  const int code = byte % (1 << info.bits);
  if (info.kind != ElementKind::kFloat)
    return static_cast<float>(
        info.kind == ElementKind::kSigned && code >> (info.bits - 1) != 0 ? code - (1 << info.bits) : code);
  if (type == kFloat8E8m0fnu) return code == 0xFF ? kNotANumber : TwoToThe(code - 127);
  const FloatFormat format = FormatOf(type);
  if (format.has_one_zero() && code == format.nan) return kNotANumber;
  const int size = code & ~format.sign;
  const int exponent = size >> format.mantissa_bits;
  const int mantissa = size % (1 << format.mantissa_bits) + (exponent > 0 ? 1 << format.mantissa_bits : 0);
  float value =
      static_cast<float>(mantissa) * TwoToThe(std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (size > format.largest)
    value =
        size == format.overflow && size != format.nan ? std::numeric_limits<float>::infinity() : kNotANumber;
  return code == size ? value : -value;
}

constexpr size_t kByteTypes = kInt2 - kFloat8E4m3fn + 3;

/// uint8, int8, and then the narrow types.
constexpr auto kValuesOfBytes = [] {
  std::array<std::array<float, 256>, kByteTypes> tables = {};
  for (int index = 0; index < int{kByteTypes}; ++index) {
    for (int byte = 0; byte < 256; ++byte)
      tables[index][byte] = ValueOfByte(index + (index < 2 ? kUint8 : kFloat8E4m3fn - 2), byte);
  }
  return tables;
}();

uint8_t EncodeExponent(float x, NarrowRounding rounding) {
  constexpr uint8_t kNan = 0xFF;
  const float size = std::abs(x);
  if (std::isnan(x)) return kNan;
  if (size < 0x1p-127F) return rounding.saturates ? 0 : kNan;
  if (size > 0x1p127F) return rounding.saturates ? kNan - 1 : kNan;
  int exponent = 0;
  const float fraction = std::frexp(size, &exponent);
  const bool goes_up = rounding.of_exponent == ExponentRounding::kUp
                           ? fraction > 0.5F
                           : rounding.of_exponent == ExponentRounding::kNearest && fraction >= 0.75F;
  return static_cast<uint8_t>(exponent + (goes_up ? 127 : 126));
}

}  // namespace

const std::array<float, 256>& ValuesOfBytes(int32_t type) {
  return kValuesOfBytes[IsNarrowType(type) ? type - kFloat8E4m3fn + 2 : type - kUint8];
}

uint8_t EncodeNarrowFloat(int32_t type, float x, NarrowRounding rounding) {
  if (type == kFloat8E8m0fnu) return EncodeExponent(x, rounding);
  const FloatFormat format = FormatOf(type);
  const int sign = std::signbit(x) ? format.sign : 0;
  // float4 has no NaN. ONNX's tests take ml_dtypes' answer, a zero of the other sign.
  if (std::isnan(x))
    return static_cast<uint8_t>(type == kFloat4E2m1fn ? sign ^ format.sign : sign | format.nan);
  // Adding a power of two whose last place is the type's own rounds to it, and leaves the mantissa in the
  // sum.
  const float size = std::min(std::abs(x), 0x1p20F);
  const int exponent = std::max((std::bit_cast<int32_t>(size) >> 23) - 127, 1 - format.bias);
  const float rounder = TwoToThe(exponent + 23 - format.mantissa_bits);
  int code = std::bit_cast<int32_t>(size + rounder) - std::bit_cast<int32_t>(rounder) +
             ((exponent + format.bias - 1) << format.mantissa_bits);
  if (code > format.largest) code = rounding.saturates ? format.largest : format.overflow;
  return static_cast<uint8_t>(code == 0 && format.has_one_zero() ? 0 : sign | code);
}

void UnpackBits(const uint8_t* packed, int bits, std::span<uint8_t> elements) {
  const int mask = (1 << bits) - 1;
  for (size_t at = 0; at < elements.size(); ++at)
    elements[at] = packed[at * bits / 8] >> (at * bits % 8) & mask;
}

void PackBits(std::span<const uint8_t> elements, int bits, uint8_t* packed) {
  const int mask = (1 << bits) - 1;
  std::fill_n(packed, (elements.size() * bits + 7) / 8, 0);
  for (size_t at = 0; at < elements.size(); ++at)
    packed[at * bits / 8] |= (elements[at] & mask) << (at * bits % 8);
}

}  // namespace opweave::runtime
