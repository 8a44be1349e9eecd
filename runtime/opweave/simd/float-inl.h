// Floating-point primitives that are exact or correctly rounded, and so equal on every instruction set.
#if defined(OPWEAVE_SIMD_FLOAT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_FLOAT_INL_H
#undef OPWEAVE_SIMD_FLOAT_INL_H
#else
#define OPWEAVE_SIMD_FLOAT_INL_H
#endif

#include <cmath>

#include "opweave/base/scalar_math.h"
#include "opweave/simd/integer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> operator+(Vec<T, N> a, Vec<T, N> b) {
  return hn::Add(a.raw, b.raw);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> operator-(Vec<T, N> a, Vec<T, N> b) {
  return hn::Sub(a.raw, b.raw);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> operator*(Vec<T, N> a, Vec<T, N> b) {
  return hn::Mul(a.raw, b.raw);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> operator/(Vec<T, N> a, Vec<T, N> b) {
  return hn::Div(a.raw, b.raw);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> operator-(Vec<T, N> a) {
  return BitCast<T>(Unsigned(a) ^ hwy::SignMask<T>());
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Abs(Vec<T, N> a) {
  return BitCast<T>(Unsigned(a) & ~hwy::SignMask<T>());
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> CopySign(Vec<T, N> magnitude, Vec<T, N> sign) {
  return hn::CopySign(magnitude.raw, sign.raw);
}

template <std::floating_point T, size_t N>
HWY_INLINE auto Isnan(Vec<T, N> a) {
  return Vec<T, N>::Holds(hn::IsNaN(a.raw));
}

template <std::floating_point T, size_t N>
HWY_INLINE auto Isinf(Vec<T, N> a) {
  return Abs(a) == kInfinity;
}

namespace detail {
/// Whether the processor's own minimum and maximum give their second operand for a tie or a NaN.
inline constexpr bool kExtremesGiveSecond =
    HWY_TARGET == HWY_SSSE3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;
}  // namespace detail

/// Propagates NaN. Of two equal values, such as the two zeros, it gives the second.
template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Min(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (detail::kExtremesGiveSecond) return Where(Isnan(a), a, Vec<T, N>(hn::Min(a.raw, b.raw)));
  return Where((a < b) | Isnan(a), a, b);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Max(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (detail::kExtremesGiveSecond) return Where(Isnan(a), a, Vec<T, N>(hn::Max(a.raw, b.raw)));
  return Where((a > b) | Isnan(a), a, b);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Sqrt(Vec<T, N> a) {
  if constexpr (N == 1) return EachLane([](T x) { return std::sqrt(x); }, a);
  return hn::Sqrt(a.raw);
}

/// To the nearest whole number, and to the even one on a tie.
template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Round(Vec<T, N> a) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
  return hn::Round(a.raw);
#else
  // Highway's emulation is wrong just below one half. From kWhole up, every value is whole.
  constexpr T kWhole = 1 / std::numeric_limits<T>::epsilon();
  return Where(Abs(a) < kWhole, CopySign((Abs(a) + kWhole) - kWhole, a), a);
#endif
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Floor(Vec<T, N> a) {
  const Vec<T, N> nearest = Round(a);
  return Where(nearest > a, nearest - 1, nearest);
}

template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Ceil(Vec<T, N> a) {
  return -Floor(-a);
}

/// Exact, and with the sign of the dividend.
template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Fmod(Vec<T, N> a, Vec<T, N> b) {
  const auto from_library = [](T x, T y) { return scalar::Fmod(x, y); };
  if constexpr (!detail::kHasFma) return detail::FromLibrary(from_library, a, b);
  const Vec<T, N> divisor = Abs(b);
  const Vec<T, N> quotient = Abs(a) / divisor;
  if (HWY_UNLIKELY(!detail::All((quotient < 1 / std::numeric_limits<T>::epsilon()) & (divisor < kInfinity))))
    return detail::FromLibrary(from_library, a, b);
  // The nearest whole quotient is right or one too great, and either leaves a rest that needs no rounding.
  const Vec<T, N> rest = hn::NegMulAdd(Round(quotient).raw, divisor.raw, Abs(a).raw);
  return CopySign(Where(rest < 0, rest + divisor, rest), a);
}

/// Has the sign of the divisor.
template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Remainder(Vec<T, N> a, Vec<T, N> b) {
  const Vec<T, N> rest = Fmod(a, b);
  return Where(rest == 0, CopySign(rest, b), Where((rest < 0) != (b < 0), rest + b, rest));
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
