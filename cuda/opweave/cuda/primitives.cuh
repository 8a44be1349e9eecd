// The primitives of a formula on the device. They follow the same rules as those of the CPU.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>

#include "opweave/base/convert.h"
#include "opweave/base/scalar_math.h"
#include "opweave/cuda/launch.cuh"
#include "opweave/cuda/normal_tail.cuh"

#define OPWEAVE_FORMULA OPWEAVE_DEVICE

namespace opweave::cuda {

using runtime::AttributeValue;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <class T>
OPWEAVE_DEVICE float Widen(T x) {
  if constexpr (std::is_same_v<T, float>) {
    return x;
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<T, Float16>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    return __uint_as_float(uint32_t{x.bits} << 16);
#endif
  } else {
    return x.ToFloat();
  }
}

/// Rounds to nearest even.
template <class T>
OPWEAVE_DEVICE T Narrow(float x) {
  if constexpr (std::is_same_v<T, float>) {
    return x;
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<T, Float16>) {
    T narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
    return narrow;
  } else if constexpr (__CUDA_ARCH__ >= 800) {  // Older GPUs have no instruction for bfloat16.
    T narrow;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
    return narrow;
#endif
  } else {
    return T::From(x);
  }
}

/// A bool that `~` negates.
struct Truth {
  OPWEAVE_DEVICE Truth(bool truth) : value(truth) {}

  // clang-format off
  friend OPWEAVE_DEVICE Truth operator&(Truth a, Truth b) { return a.value && b.value; }
  friend OPWEAVE_DEVICE Truth operator|(Truth a, Truth b) { return a.value || b.value; }
  friend OPWEAVE_DEVICE Truth operator^(Truth a, Truth b) { return a.value != b.value; }
  friend OPWEAVE_DEVICE Truth operator~(Truth a) { return !a.value; }
  friend OPWEAVE_DEVICE Truth operator==(Truth a, Truth b) { return ~(a ^ b); }
  friend OPWEAVE_DEVICE Truth operator!=(Truth a, Truth b) { return a ^ b; }
  // clang-format on

  bool value;
};

/// A number that keeps its type: a literal beside it converts, and C++'s promotions do not apply.
template <class T>
struct Lane {
  /// Integers are added and multiplied as unsigned ones, which wrap.
  using Wrapping = std::conditional_t<std::integral<T>, Word<std::max<size_t>(sizeof(T), 4)>, T>;

  template <class S>
  requires std::is_arithmetic_v<S> OPWEAVE_DEVICE Lane(S scalar) : value(static_cast<T>(scalar)) {}

  OPWEAVE_DEVICE Wrapping wrapping() const { return static_cast<Wrapping>(value); }

  /// Whether this count keeps some bit of a shifted value.
  OPWEAVE_DEVICE bool is_short_shift() const { return wrapping() < 8 * sizeof(T); }

  // clang-format off
  friend OPWEAVE_DEVICE Lane operator+(Lane a, Lane b) { return a.wrapping() + b.wrapping(); }
  friend OPWEAVE_DEVICE Lane operator-(Lane a, Lane b) { return a.wrapping() - b.wrapping(); }
  friend OPWEAVE_DEVICE Lane operator*(Lane a, Lane b) { return a.wrapping() * b.wrapping(); }
  friend OPWEAVE_DEVICE Lane operator-(Lane a) { return -a.wrapping(); }
  friend OPWEAVE_DEVICE Lane operator&(Lane a, Lane b) { return a.value & b.value; }
  friend OPWEAVE_DEVICE Lane operator|(Lane a, Lane b) { return a.value | b.value; }
  friend OPWEAVE_DEVICE Lane operator^(Lane a, Lane b) { return a.value ^ b.value; }
  friend OPWEAVE_DEVICE Lane operator~(Lane a) { return ~a.value; }
  friend OPWEAVE_DEVICE Lane operator<<(Lane a, Lane b) { return b.is_short_shift() ? a.wrapping() << b.value : 0; }
  friend OPWEAVE_DEVICE Lane operator>>(Lane a, Lane b) { return b.is_short_shift() ? Lane(a.value >> b.value) : Lane(-int{(a < 0).value}); }
  friend OPWEAVE_DEVICE Truth operator==(Lane a, Lane b) { return a.value == b.value; }
  friend OPWEAVE_DEVICE Truth operator!=(Lane a, Lane b) { return a.value != b.value; }
  friend OPWEAVE_DEVICE Truth operator<(Lane a, Lane b) { return a.value < b.value; }
  friend OPWEAVE_DEVICE Truth operator<=(Lane a, Lane b) { return a.value <= b.value; }
  friend OPWEAVE_DEVICE Truth operator>(Lane a, Lane b) { return b < a; }
  friend OPWEAVE_DEVICE Truth operator>=(Lane a, Lane b) { return b <= a; }
  // clang-format on

  friend OPWEAVE_DEVICE Lane operator/(Lane a, Lane b) {
    if constexpr (std::integral<T>) {
      return scalar::Quotient(a.value, b.value);
    } else {
      return a.value / b.value;
    }
  }

  T value;
};

/// A 16-bit float that is only compared, selected and negated, and so keeps its bits.
template <class Format>
struct HalfLane : Lane<float> {
  OPWEAVE_DEVICE explicit HalfLane(Format stored) : Lane<float>(Widen(stored)), half(stored) {}

  template <class S>
  requires std::is_arithmetic_v<S> OPWEAVE_DEVICE explicit HalfLane(S scalar)
      : HalfLane(Narrow<Format>(static_cast<float>(scalar))) {}

  friend OPWEAVE_DEVICE HalfLane operator-(HalfLane a) {
    return HalfLane(Format{static_cast<uint16_t>(a.half.bits ^ 0x8000)});
  }

  Format half;
};

// clang-format off
template <class V> OPWEAVE_DEVICE V Where(Truth condition, V yes, V no) { return condition.value ? yes : no; }
template <class V> OPWEAVE_DEVICE Truth Isnan(V x) { return x != x; }  // NOLINT(misc-redundant-expression)
template <class V> OPWEAVE_DEVICE Truth Isinf(V x) { return std::isinf(x.value); }
template <class V> OPWEAVE_DEVICE V Min(V a, V b) { return Where((a < b) | Isnan(a), a, b); }
template <class V> OPWEAVE_DEVICE V Max(V a, V b) { return Where((a > b) | Isnan(a), a, b); }
template <std::integral T> OPWEAVE_DEVICE Lane<T> Abs(Lane<T> x) { return Where(x < 0, -x, x); }
template <std::floating_point T> OPWEAVE_DEVICE Lane<T> Abs(Lane<T> x) { return std::fabs(x.value); }
template <class V> OPWEAVE_DEVICE V FloorDivide(V a, V b) { return scalar::FloorDivide(a.value, b.value); }
template <class V> OPWEAVE_DEVICE V Remainder(V a, V b) { return scalar::Remainder(a.value, b.value); }
template <class V> OPWEAVE_DEVICE V Fmod(V a, V b) { return scalar::Fmod(a.value, b.value); }
template <class V> OPWEAVE_DEVICE V CopySign(V a, V b) { return std::copysign(a.value, b.value); }
template <class V> OPWEAVE_DEVICE V Sqrt(V x) { return std::sqrt(x.value); }
template <class V> OPWEAVE_DEVICE V Floor(V x) { return std::floor(x.value); }
template <class V> OPWEAVE_DEVICE V Ceil(V x) { return std::ceil(x.value); }
template <class V> OPWEAVE_DEVICE V Round(V x) { return std::rint(x.value); }

// CUDA's own math library, without its fast approximations.
template <class V> OPWEAVE_DEVICE V Exp(V x) { return std::exp(x.value); }
template <class V> OPWEAVE_DEVICE V ExpOfScores(V x) { return Exp(x); }
template <class V> OPWEAVE_DEVICE V ExpOfNegative(V x) { return Exp(x); }
template <class V> OPWEAVE_DEVICE V Exp2(V x) { return std::exp2(x.value); }
template <class V> OPWEAVE_DEVICE V Log2(V x) { return std::log2(x.value); }
template <class V> OPWEAVE_DEVICE V Expm1(V x) { return std::expm1(x.value); }
template <class V> OPWEAVE_DEVICE V Log(V x) { return std::log(x.value); }
template <class V> OPWEAVE_DEVICE V Log1p(V x) { return std::log1p(x.value); }
template <class V> OPWEAVE_DEVICE V Tanh(V x) { return std::tanh(x.value); }
template <class V> OPWEAVE_DEVICE V Erf(V x) { return std::erf(x.value); }
template <class V> OPWEAVE_DEVICE V Erfc(V x) { return ErfcOf(x.value); }
template <class V> OPWEAVE_DEVICE V Sin(V x) { return std::sin(x.value); }
template <class V> OPWEAVE_DEVICE V Cos(V x) { return std::cos(x.value); }
template <class V> OPWEAVE_DEVICE V Asin(V x) { return std::asin(x.value); }
template <class V> OPWEAVE_DEVICE V Acos(V x) { return std::acos(x.value); }
template <class V> OPWEAVE_DEVICE V Atan(V x) { return std::atan(x.value); }
template <class V> OPWEAVE_DEVICE V Normcdf(V x) { return NormalCdfOf(x.value); }
template <std::floating_point T> OPWEAVE_DEVICE Lane<T> Pow(Lane<T> x, Lane<T> y) { return x.value == 1 || y.value == 0 ? 1 : std::pow(x.value, y.value); }
template <std::integral T> OPWEAVE_DEVICE Lane<T> Pow(Lane<T> x, Lane<T> y) { return scalar::Power(x.value, y.value); }
// clang-format on

template <class To, class V>
OPWEAVE_DEVICE auto Cast(V x) {
  using Result = std::conditional_t<std::is_same_v<To, bool>, Truth, Lane<scalar::Computed<To>>>;
  return Result(scalar::Cast<To>(+x.value));
}

template <class V>
OPWEAVE_DEVICE V Sigmoid(V x) {
  const V small = Exp(-Abs(x));
  return Where(x < 0, small, V(1)) / (1 + small);
}

template <class Format>
struct Unwidened;

/// How elements of type T are stored, and how they enter and leave a formula.
template <class T>
struct Element {
  using Stored = T;
  static OPWEAVE_DEVICE Lane<T> Read(T stored) { return stored; }
  static OPWEAVE_DEVICE T Write(Lane<T> lane) { return lane.value; }
};

template <class Format>
requires runtime::kIsHalf<Format>
struct Element<Format> {
  using Stored = Format;
  static OPWEAVE_DEVICE Lane<float> Read(Format stored) { return Widen(stored); }
  static OPWEAVE_DEVICE Format Write(Lane<float> lane) { return Narrow<Format>(lane.value); }
};

template <class Format>
struct Element<Unwidened<Format>> {
  using Stored = Format;
  static OPWEAVE_DEVICE HalfLane<Format> Read(Format stored) { return HalfLane<Format>(stored); }
  static OPWEAVE_DEVICE Format Write(HalfLane<Format> lane) { return lane.half; }
};

template <>
struct Element<bool> {
  using Stored = uint8_t;
  static OPWEAVE_DEVICE Truth Read(uint8_t stored) { return stored != 0; }
  static OPWEAVE_DEVICE uint8_t Write(Truth truth) { return truth.value ? 1 : 0; }
};

}  // namespace opweave::cuda
