// Converts one number to another type, the same way on every device.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "opweave/base/float16.h"

namespace opweave::scalar {

/// The type in which elements of type T are computed.
template <class T>
using Computed = std::conditional_t<runtime::kIsHalf<T>, float, T>;

template <class T>
constexpr Computed<T> Widened(T x) {
  if constexpr (runtime::kIsHalf<T>) {
    return x.ToFloat();
  } else {
    return x;
  }
}

/// The float beside x whose last bit is odd, unless x is a float itself. Rounding that to a 16-bit float
/// gives what rounding x would, which the nearest float does not.
template <class From>
constexpr float RoundedToOdd(From x) {
  if constexpr (std::integral<From> && sizeof(From) == 8) {
    // The low bits that a double would lose only need to say whether there are any.
    const bool is_long = x > (From{1} << 52) || (std::is_signed_v<From> && x < From{0} - (From{1} << 52));
    return RoundedToOdd(static_cast<double>(is_long && (x & 0xFFF) != 0 ? (x & ~From{0xFFF}) | 0x800 : x));
  } else {
    const auto exact = static_cast<double>(x);
    const auto nearest = static_cast<float>(exact);
    if (!(nearest < exact || nearest > exact)) return nearest;
    const bool rounded_away = (nearest > exact) == (exact > 0);
    return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - (rounded_away ? 1 : 0)) | 1U);
  }
}

/// Converts to the type in which To is computed, so a 16-bit float is not narrowed yet. A float saturates to
/// an integer, with 0 for NaN; integers wrap.
template <class To, class From>
constexpr Computed<To> Cast(From x) {
  if constexpr (std::is_same_v<To, bool>) {
    return x != 0;
  } else if constexpr (runtime::kIsHalf<To> && !std::is_same_v<From, float>) {
    return RoundedToOdd(x);
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    using Limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x > static_cast<From>(Limits::min())) return static_cast<To>(x);
    return x < 0 ? Limits::min() : 0;
  } else {
    return static_cast<Computed<To>>(x);
  }
}

/// The whole conversion, between any two types of number.
template <class To, class From>
constexpr To Convert(From x) {
  if constexpr (runtime::kIsHalf<To>) {
    return To::From(Cast<To>(Widened(x)));
  } else {
    return Cast<To>(Widened(x));
  }
}

}  // namespace opweave::scalar
