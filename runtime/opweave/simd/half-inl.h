// 16-bit floats: conversion to and from float32, and comparison and selection without it.
#if defined(OPWEAVE_SIMD_HALF_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_HALF_INL_H
#undef OPWEAVE_SIMD_HALF_INL_H
#else
#define OPWEAVE_SIMD_HALF_INL_H
#endif

#include "opweave/base/float16.h"
#include "opweave/simd/float-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

using runtime::Bfloat16;
using runtime::Float16;

// Elsewhere Highway emulates float16, and gets infinity and NaN wrong.
inline constexpr bool kConvertsFloat16 =
    HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

namespace detail {

// These two are long, so all loops share one copy.
template <size_t N>
HWY_NOINLINE Vec<float, N> WidenInSoftware(Vec<uint16_t, N> bits) {
  const Vec<uint32_t, N> words = hn::PromoteTo(hn::CappedTag<uint32_t, N>(), bits.raw);
  const auto widen = [](uint32_t word) {
    return std::bit_cast<uint32_t>(Float16{static_cast<uint16_t>(word)}.ToFloat());
  };
  return BitCast<float>(EachLane(widen, words));
}

template <size_t N>
HWY_NOINLINE Vec<uint16_t, N> NarrowInSoftware(Vec<uint32_t, N> words) {
  const auto narrow = [](uint32_t word) { return Float16::From(std::bit_cast<float>(word)).bits; };
  return hn::TruncateTo(hn::CappedTag<uint16_t, N>(), EachLane(narrow, words).raw);
}

}  // namespace detail

template <class Format, size_t N>
HWY_INLINE Vec<float, N> Widen(Vec<uint16_t, N> bits) {
  const hn::CappedTag<float, N> d;
  if constexpr (std::is_same_v<Format, Bfloat16>) {
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::CappedTag<uint32_t, N>(), bits.raw)));
  } else if constexpr (kConvertsFloat16) {
    return hn::PromoteTo(d, hn::BitCast(hn::CappedTag<hwy::float16_t, N>(), bits.raw));
  } else {
    return detail::WidenInSoftware(bits);
  }
}

namespace detail {

/// Rounds the upper half of each word to nearest even.
template <size_t N>
HWY_INLINE Vec<uint32_t, N> RoundedUpperHalves(Vec<uint32_t, N> words) {
  using Words = Vec<uint32_t, N>;
#if HWY_TARGET == HWY_AVX3
  return Where(Words::Holds(hn::TestBit(words.raw, Words(0x10000).raw)), words + 0x8000, words + 0x7FFF);
#else
  return words + (Words(hn::ShiftRight<16>(words.raw)) & 1) + 0x7FFF;
#endif
}

template <size_t N>
HWY_INLINE Vec<uint16_t, N> UpperHalves(Vec<uint32_t, N> words) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (N == 16) {
    const __m256i odd = _mm256_setr_epi16(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return hn::Vec256<uint16_t>{
        _mm512_castsi512_si256(_mm512_permutexvar_epi16(_mm512_zextsi256_si512(odd), words.raw.raw))};
  }
#endif
  return hn::TruncateTo(hn::CappedTag<uint16_t, N>(), hn::ShiftRight<16>(words.raw));
}

}  // namespace detail

/// Rounds to nearest even.
template <class Format, size_t N>
HWY_INLINE Vec<uint16_t, N> Narrow(Vec<float, N> x) {
  using Words = Vec<uint32_t, N>;
  const hn::CappedTag<uint16_t, N> d;
  const Words words = Unsigned(x);
  if constexpr (std::is_same_v<Format, Bfloat16>) {
    return detail::UpperHalves(Where(Isnan(x), words | 0x400000, detail::RoundedUpperHalves(words)));
  } else if constexpr (kConvertsFloat16) {
    return hn::BitCast(d, hn::DemoteTo(hn::CappedTag<hwy::float16_t, N>(), x.raw));
  } else {
    return detail::NarrowInSoftware(words);
  }
}

/// N 16-bit floats as their bits, for formulas that only compare and select. That keeps NaN payloads, and
/// fits twice the elements in a vector.
template <class Format, size_t N>
struct Halves {
  static constexpr size_t kLanes = N;

  HWY_INLINE explicit Halves(Vec<int16_t, N> raw_bits) : bits(raw_bits) {}

  template <Scalar S>
  HWY_INLINE explicit Halves(S value) : bits(BitsOf(static_cast<float>(value))) {}

  HWY_INLINE Vec<int16_t, N> Magnitude() const { return bits & 0x7FFF; }

  /// An integer that sorts as the number does, and is the same for both zeros.
  HWY_INLINE Vec<int16_t, N> Rank() const { return Where(bits < 0, -32768 - bits, bits); }

  Vec<int16_t, N> bits;

 private:
  /// Marked const so that compilers hoist it out of the loop.
  [[gnu::const, gnu::noinline]] static uint16_t RoundedBits(float value) { return Format::From(value).bits; }

  static HWY_INLINE uint16_t BitsOf(float value) {
    return __builtin_constant_p(value) ? Format::From(value).bits : RoundedBits(value);
  }
};

template <class Format, size_t N>
HWY_INLINE auto Isnan(Halves<Format, N> a) {
  return a.Magnitude() > Format::kInfinityBits;
}

template <class Format, size_t N>
HWY_INLINE auto Isinf(Halves<Format, N> a) {
  return a.Magnitude() == Format::kInfinityBits;
}

template <class Format, size_t N>
HWY_INLINE Halves<Format, N> operator-(Halves<Format, N> a) {
  return Halves<Format, N>(a.bits ^ INT16_MIN);
}

namespace detail {

template <class Format, size_t N>
HWY_INLINE auto NeitherIsNan(Halves<Format, N> a, Halves<Format, N> b) {
  return Max(a.Magnitude(), b.Magnitude()) < Format::kInfinityBits + 1;
}

}  // namespace detail

template <class Format, size_t N>
HWY_INLINE auto operator==(Halves<Format, N> a, Halves<Format, N> b) {
  return detail::NeitherIsNan(a, b) & (a.Rank() == b.Rank());
}

template <class Format, size_t N>
HWY_INLINE auto operator!=(Halves<Format, N> a, Halves<Format, N> b) {
  return ~(a == b);
}

template <class Format, size_t N>
HWY_INLINE auto operator>(Halves<Format, N> a, Halves<Format, N> b) {
  return detail::NeitherIsNan(a, b) & (a.Rank() > b.Rank());
}

template <class Format, size_t N>
HWY_INLINE auto operator>=(Halves<Format, N> a, Halves<Format, N> b) {
  return detail::NeitherIsNan(a, b) & (a.Rank() >= b.Rank());
}

template <class U, class Format, size_t N>
HWY_INLINE Halves<Format, N> Where(Mask<U, N> condition, Halves<Format, N> yes, Halves<Format, N> no) {
  return Halves<Format, N>(Where(condition, yes.bits, no.bits));
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
