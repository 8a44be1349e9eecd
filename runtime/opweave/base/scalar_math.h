// The primitives that no vector unit has, one element at a time and defined for every operand.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace opweave::scalar {

template <std::integral T>
constexpr T WrappingProduct(T a, T b) {
  return static_cast<T>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

/// Rounds toward zero; 0 for a divisor of 0.
template <std::integral T>
constexpr T Quotient(T a, T b) {
  if (b == 0) return 0;
  // The lowest value over -1 would trap.
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return WrappingProduct(a, b);
  return static_cast<T>(a / b);
}

/// Has the sign of the divisor; 0 for a divisor of 0.
template <std::integral T>
constexpr T Remainder(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) return 0;
  const auto rest = static_cast<T>(a % b);
  return rest != 0 && (rest > 0) != (b > 0) ? static_cast<T>(rest + b) : rest;
}

template <std::integral T>
constexpr T FloorDivide(T a, T b) {
  const T quotient = Quotient(a, b);
  const bool rounded_up = Remainder(a, b) != 0 && (a > 0) != (b > 0);
  return rounded_up ? static_cast<T>(quotient - 1) : quotient;
}

/// Has the sign of the dividend; 0 for an integer divisor of 0.
template <class T>
constexpr T Fmod(T a, T b) {
  if constexpr (std::integral<T>) {
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : static_cast<T>(a % b);
  } else {
    return std::fmod(a, b);
  }
}

/// Wraps on overflow. A negative exponent gives the reciprocal, rounded toward zero.
template <std::integral T>
constexpr T Power(T base, T exponent) {
  if (std::is_signed_v<T> && exponent < 1 && exponent != 0 && base != 1 && base != static_cast<T>(-1))
    return 0;
  T result = 1;
  for (auto rest = static_cast<uint64_t>(exponent); rest != 0;
       rest >>= 1, base = WrappingProduct(base, base)) {
    if ((rest & 1U) != 0) result = WrappingProduct(result, base);
  }
  return result;
}

/// Python's `%`: has the sign of the divisor.
template <std::floating_point T>
constexpr T Remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return b < 0 ? -T{0} : T{0};
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace opweave::scalar
