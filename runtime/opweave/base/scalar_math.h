// Division for every operand, one element at a time: the primitives that no vector unit has.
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

/// Python's `%`: has the sign of the divisor.
template <std::floating_point T>
constexpr T Remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return b < 0 ? -T{0} : T{0};
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace opweave::scalar
