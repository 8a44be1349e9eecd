// Integer primitives. All are exact, wrap on overflow, and are defined for every operand.
#if defined(OPWEAVE_SIMD_INTEGER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_INTEGER_INL_H
#undef OPWEAVE_SIMD_INTEGER_INL_H
#else
#define OPWEAVE_SIMD_INTEGER_INL_H
#endif

#include "opweave/base/scalar_math.h"
#include "opweave/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator&(Vec<T, N> a, Vec<T, N> b) {
  return hn::And(a.raw, b.raw);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator|(Vec<T, N> a, Vec<T, N> b) {
  return hn::Or(a.raw, b.raw);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator^(Vec<T, N> a, Vec<T, N> b) {
  return hn::Xor(a.raw, b.raw);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator~(Vec<T, N> a) {
  return hn::Not(a.raw);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator+(Vec<T, N> a, Vec<T, N> b) {
  return BitCast<T>(decltype(Unsigned(a))(hn::Add(Unsigned(a).raw, Unsigned(b).raw)));
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator-(Vec<T, N> a, Vec<T, N> b) {
  return BitCast<T>(decltype(Unsigned(a))(hn::Sub(Unsigned(a).raw, Unsigned(b).raw)));
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator-(Vec<T, N> a) {
  return 0 - a;
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator*(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (sizeof(T) == 1 || N == 1) {
    return EachLane([](T x, T y) { return scalar::WrappingProduct(x, y); }, a, b);
  } else {
    return BitCast<T>(decltype(Unsigned(a))(hn::Mul(Unsigned(a).raw, Unsigned(b).raw)));
  }
}

namespace detail {

/// float64 has the digits to tell any such quotient from the whole numbers beside it.
template <size_t N>
HWY_INLINE Vec<int32_t, N> QuotientInFloat64(Vec<int32_t, N> a, Vec<int32_t, N> b) {
  const typename Vec<int32_t, N>::D d;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (N > HWY_LANES(double)) {
    using Half = Vec<int32_t, N / 2>;
    const typename Half::D half;
    return hn::Combine(
        d, QuotientInFloat64(Half(hn::UpperHalf(half, a.raw)), Half(hn::UpperHalf(half, b.raw))).raw,
        QuotientInFloat64(Half(hn::LowerHalf(half, a.raw)), Half(hn::LowerHalf(half, b.raw))).raw);
  } else
#endif
  {
    const hn::CappedTag<double, N> wide;
    return hn::DemoteTo(d, hn::Div(hn::PromoteTo(wide, a.raw), hn::PromoteTo(wide, b.raw)));
  }
}

}  // namespace detail

/// Rounds toward zero. This and the two below give 0 for a divisor of 0.
template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator/(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (std::is_same_v<T, int32_t> && N > 1) {
    // The lowest value over -1 wraps.
    const Vec<T, N> quotient = detail::QuotientInFloat64(a, Where(b == 0, Vec<T, N>(1), b));
    return ZeroWhere(b == 0, Where(b == -1, -a, quotient));
  }
  return EachLane([](T x, T y) { return scalar::Quotient(x, y); }, a, b);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> FloorDivide(Vec<T, N> a, Vec<T, N> b) {
  return EachLane([](T x, T y) { return scalar::FloorDivide(x, y); }, a, b);
}

/// Has the sign of the divisor.
template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> Remainder(Vec<T, N> a, Vec<T, N> b) {
  return EachLane([](T x, T y) { return scalar::Remainder(x, y); }, a, b);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> Min(Vec<T, N> a, Vec<T, N> b) {
  return hn::Min(a.raw, b.raw);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> Max(Vec<T, N> a, Vec<T, N> b) {
  return hn::Max(a.raw, b.raw);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> Abs(Vec<T, N> a) {
  if constexpr (std::is_signed_v<T>) return Max(a, -a);
  return a;
}

namespace detail {

/// Shifts narrow lanes, which lack a per-lane shift, by one bit of the count at a time.
template <bool kLeft, int kBy, class V>
HWY_INLINE V ShiftInStages(V x, V count) {
  const V moved = kLeft ? hn::ShiftLeft<kBy>(x.raw) : hn::ShiftRight<kBy>(x.raw);
  x = Where(V::Holds(hn::TestBit(count.raw, V(kBy).raw)), moved, x);
  if constexpr (kBy > 1) return ShiftInStages<kLeft, kBy / 2>(x, count);
  return x;
}

template <bool kLeft, class U, size_t N>
HWY_INLINE Vec<U, N> ShiftInZeros(Vec<U, N> x, Vec<U, N> count) {
  constexpr int kBits = 8 * sizeof(U);
  const Vec<U, N> within = count & (kBits - 1);
  if constexpr (sizeof(U) <= 2 && N > 1) {
    x = ShiftInStages<kLeft, kBits / 2>(x, count);
  } else {
    x = kLeft ? hn::Shl(x.raw, within.raw) : hn::Shr(x.raw, within.raw);
  }
  return hn::IfThenElseZero((count == within).raw, x.raw);
}

}  // namespace detail

/// A count that is negative, or the width or more, shifts every bit out.
template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator<<(Vec<T, N> x, Vec<T, N> count) {
  return BitCast<T>(detail::ShiftInZeros<true>(Unsigned(x), Unsigned(count)));
}

/// The same; a signed value keeps its sign.
template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> operator>>(Vec<T, N> x, Vec<T, N> count) {
  Vec<T, N> sign(0);
  if constexpr (std::is_signed_v<T>) sign = hn::BroadcastSignBit(x.raw);
  return BitCast<T>(detail::ShiftInZeros<false>(Unsigned(x ^ sign), Unsigned(count))) ^ sign;
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
