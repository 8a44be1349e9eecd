// Transcendental primitives for float32 and float64. Each is within 4 ULP over the whole range, subnormal
// results included, and is right at zeros, infinities and NaN. They use FMA where the target has it.
#if defined(OPWEAVE_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_MATH_INL_H
#undef OPWEAVE_SIMD_MATH_INL_H
#else
#define OPWEAVE_SIMD_MATH_INL_H
#endif

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "opweave/base/approximations.h"
#include "opweave/simd/float-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

template <class T>
struct Constants;

// Polynomials list their coefficients from the constant term up.
template <>
struct Constants<float> {
  static constexpr int kMantissaBits = 23;
  static constexpr int kExponentBias = 127;
  static constexpr float kLn2High = approximations::kLn2High;
  static constexpr float kLn2Low = approximations::kLn2Low;
  /// Past these, exp is 0 or infinite.
  static constexpr float kExpLowest = -105;
  static constexpr float kExpHighest = 89;
  static constexpr std::array kExpTail = approximations::kExpTailFit;
  /// The series of (2 atanh(s) - 2s) / s^3, in s^2.
  static constexpr std::array kLogTail = {2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9};
};

template <>
struct Constants<double> {
  static constexpr int kMantissaBits = 52;
  static constexpr int kExponentBias = 1023;
  static constexpr double kLn2High = 0x1.62e42feep-1;
  static constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  static constexpr double kExpLowest = -746;
  static constexpr double kExpHighest = 710;
  static constexpr std::array kExpTail = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                          1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                          1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
  static constexpr std::array kLogTail = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                          2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
};

template <class V, class A, class B>
HWY_INLINE V MulAdd(V x, A factor, B addend) {
  return hn::MulAdd(x.raw, V(factor).raw, V(addend).raw);
}

template <size_t kFirst = 0, class V, class T, size_t kCount>
HWY_INLINE V Polynomial(V x, const std::array<T, kCount>& coefficients) {
  if constexpr (kFirst + 1 == kCount) {
    return V(coefficients[kFirst]);
  } else {
    return MulAdd(Polynomial<kFirst + 1>(x, coefficients), x, coefficients[kFirst]);
  }
}

/// The same in pairs of terms, which halves the dependency chain.
template <size_t kFirst = 0, class V, class T, size_t kCount>
HWY_INLINE V PolynomialInPairs(V x, V square, const std::array<T, kCount>& coefficients) {
  if constexpr (kFirst + 2 >= kCount) {
    return Polynomial<kFirst>(x, coefficients);
  } else {
    return MulAdd(PolynomialInPairs<kFirst + 2>(x, square, coefficients), square,
                  MulAdd(x, coefficients[kFirst + 1], coefficients[kFirst]));
  }
}

/// max(x, bound) and min(x, bound) that pass a NaN in x through. x86 gives its second operand for NaN.
template <class V, class S>
HWY_INLINE V AtLeast(V x, S bound) {
  if constexpr (kExtremesGiveSecond) return hn::Max(V(bound).raw, x.raw);
  return Where(x < bound, V(bound), x);
}

template <class V, class S>
HWY_INLINE V AtMost(V x, S bound) {
  if constexpr (kExtremesGiveSecond) return hn::Min(V(bound).raw, x.raw);
  return Where(x > bound, V(bound), x);
}

/// Adding this rounds to a whole number, and leaves that number in the low bits of the sum.
template <class T>
inline constexpr T kRounder = T{1.5} / std::numeric_limits<T>::epsilon();

/// The power of two whose biased exponent is in these low bits.
template <class T, class U, size_t N>
HWY_INLINE Vec<T, N> PowerFromBits(Vec<U, N> biased) {
  return BitCast<T>(Vec<U, N>(hn::ShiftLeft<Constants<T>::kMantissaBits>(biased.raw)));
}

/// 2^n from n + kRounder, where 2^n is a normal number.
template <class T, size_t N>
HWY_INLINE Vec<T, N> PowerOfTwo(Vec<T, N> rounded) {
  return PowerFromBits<T>(Unsigned(rounded) + Constants<T>::kExponentBias);
}

/// Two normal powers of two whose product is 2^n, from n + kRounder + 2 kExponentBias.
template <class T, size_t N>
HWY_INLINE std::pair<Vec<T, N>, Vec<T, N>> FactorsOfPower(Vec<T, N> rounded) {
  const auto whole = Unsigned(rounded);
  const decltype(whole) half = hn::ShiftRight<1>(whole.raw);
  return {PowerFromBits<T>(half), PowerFromBits<T>(whole - half)};
}

/// Whether Scale is one instruction.
template <class T, size_t N>
inline constexpr bool kScalesAtOnce = HWY_TARGET == HWY_AVX3&& N * sizeof(T) == 64;

/// x * 2^n for a whole n, with gradual underflow and overflow to infinity.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Scale(Vec<T, N> x, Vec<T, N> n) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (kScalesAtOnce<T, N>) {
    if constexpr (sizeof(T) == 4) {
      return decltype(x.raw){_mm512_maskz_scalef_ps(0xFFFF, x.raw.raw, n.raw.raw)};
    } else {
      return decltype(x.raw){_mm512_maskz_scalef_pd(0xFF, x.raw.raw, n.raw.raw)};
    }
  }
#endif
  const auto factors = FactorsOfPower(n + (kRounder<T> + 2 * Constants<T>::kExponentBias));
  return x * factors.first * factors.second;
}

/// x = n ln 2 + r, with a whole n and |r| <= ln(2) / 2.
template <class T, size_t N, int kOffset = 0>
struct ReducedExponent {
  static constexpr T kAdded = kRounder<T> + Constants<T>::kExponentBias + kOffset;

  HWY_INLINE explicit ReducedExponent(Vec<T, N> x)
      : rounded(MulAdd(x, std::numbers::log2e, kAdded)),
        n(rounded - kAdded),
        r(MulAdd(n, -Constants<T>::kLn2Low, MulAdd(n, -Constants<T>::kLn2High, x))) {}

  /// 2^(n + kOffset), which must be a normal number.
  HWY_INLINE Vec<T, N> Power() const { return PowerFromBits<T>(Unsigned(rounded)); }

  Vec<T, N> rounded;
  Vec<T, N> n;
  Vec<T, N> r;
};

/// A power of two that would underflow is raised by this exponent, and the result lowered again.
inline constexpr int kHeadroom = 64;
inline constexpr double kWithoutHeadroom = 0x1p-64;

/// exp(r) - 1 for |r| <= ln(2) / 2.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Expm1OfReduced(Vec<T, N> r) {
  const Vec<T, N> square = r * r;
  return MulAdd(PolynomialInPairs(r, square, Constants<T>::kExpTail), square, r);
}

/// exp(x) times 2^kOffset, where that is a normal number.
template <int kOffset = 0, class T, size_t N>
HWY_INLINE Vec<T, N> ExpOfNormal(Vec<T, N> x) {
  const ReducedExponent<T, N, kOffset> reduced(x);
  return MulAdd(Expm1OfReduced(reduced.r), reduced.Power(), reduced.Power());
}

/// exp(x) for x from kExpLowest to 0.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ExpUpToOne(Vec<T, N> x) {
  return ExpOfNormal<kHeadroom>(x) * kWithoutHeadroom;
}

/// exp(x) for x from kExpLowest to kExpHighest.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ExpOfModerate(Vec<T, N> x) {
  const ReducedExponent<T, N, Constants<T>::kExponentBias> reduced(x);
  const Vec<T, N> fraction = Expm1OfReduced(reduced.r);
  if constexpr (kScalesAtOnce<T, N>) return Scale(1 + fraction, reduced.n);
  const auto factors = FactorsOfPower(reduced.rounded);
  return MulAdd(fraction, factors.first, factors.first) * factors.second;
}

/// exp(x) - 1 for x from -40 to kExpHighest. The sign of a zero is lost.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Expm1OfBounded(Vec<T, N> x) {
  const ReducedExponent<T, N> reduced(x);
  // 2^n (fraction + 1 - 2^-n). Past 64, 2^-n no longer counts.
  const Vec<T, N> offset = 1 - PowerOfTwo(kRounder<T> - AtMost(reduced.n, 64));
  return Scale(Expm1OfReduced(reduced.r) + offset, reduced.n);
}

/// A positive finite x = 2^n (1 + f), with 1 + f from sqrt(1/2) to sqrt(2).
template <class T, size_t N>
struct ReducedLogarithm {
  using V = Vec<T, N>;

  HWY_INLINE explicit ReducedLogarithm(V x) : n(0), f(0) {
    using Whole = Vec<hwy::MakeSigned<T>, N>;
    constexpr int kBits = Constants<T>::kMantissaBits;
    const auto subnormal = x < std::numeric_limits<T>::min();
    const Whole bits =
        BitCast<hwy::MakeSigned<T>>(Where(subnormal, x * (T{1} / std::numeric_limits<T>::epsilon()), x));
    const Whole exponent =
        hn::ShiftRight<kBits>((bits - BitCast<hwy::MakeSigned<T>>(V(std::numbers::sqrt2 / 2))).raw);
    f = BitCast<T>(bits - Whole(hn::ShiftLeft<kBits>(exponent.raw))) - 1;
    n = BitCast<T>(exponent + BitCast<hwy::MakeSigned<T>>(V(kRounder<T>))) -
        Where(subnormal, V(kRounder<T> + kBits), V(kRounder<T>));
  }

  V n;
  V f;
};

/// log(x) + correction, for a positive finite x and a correction far below 1. In base 2 it takes none.
template <bool kInBase2 = false, class T, size_t N>
HWY_INLINE Vec<T, N> LogOfPositive(Vec<T, N> x, Vec<T, N> correction) {
  using V = Vec<T, N>;
  const auto [n, f] = ReducedLogarithm<T, N>(x);
  // log(1 + f) = 2 atanh(s) = f - s (f - s^2 tail).
  const V s = f / (2 + f);
  const V square = s * s;
  if constexpr (kInBase2)
    return MulAdd(MulAdd(s, MulAdd(square, Polynomial(square, Constants<T>::kLogTail), -f), f),
                  std::numbers::log2e, n);
  const V low = MulAdd(s, MulAdd(square, Polynomial(square, Constants<T>::kLogTail), -f),
                       MulAdd(n, Constants<T>::kLn2Low, correction));
  return MulAdd(n, Constants<T>::kLn2High, f + low);
}

/// Replaces `log` where x is zero, negative, infinite or NaN.
template <class V>
HWY_INLINE V WithLogLimits(V x, V log) {
  const V limit = Where(x == 0, V(-kInfinity), Where(x < 0, V(kNan), x));
  return Where((x > 0) & (x < kInfinity), log, limit);
}

}  // namespace detail

template <class T, size_t N>
HWY_INLINE Vec<T, N> Exp(Vec<T, N> x) {
  using Range = detail::Constants<T>;
  return detail::ExpOfModerate(detail::AtLeast(detail::AtMost(x, Range::kExpHighest), Range::kExpLowest));
}

/// Exp for inputs of which many give 0, as masked scores do. Those lanes are set to 0 and not computed,
/// because an underflow takes a slow microcode path.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ExpOfScores(Vec<T, N> x) {
  const auto vanishes = x < detail::Constants<T>::kExpLowest;
  const Vec<T, N> moderate = ZeroWhere(vanishes, detail::AtMost(x, detail::Constants<T>::kExpHighest));
  return ZeroWhere(vanishes, detail::ExpOfModerate(moderate));
}

/// The same in fewer steps, for x <= 0.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ExpOfNegative(Vec<T, N> x) {
  const auto vanishes = x < detail::Constants<T>::kExpLowest;
#if HWY_TARGET == HWY_AVX3
  if constexpr (detail::kScalesAtOnce<T, N> && sizeof(T) == 4) {
    const detail::ReducedExponent<T, N> reduced(x);
    const Vec<T, N> fraction = 1 + detail::Expm1OfReduced(reduced.r);
    return decltype(x.raw){_mm512_maskz_scalef_ps((~vanishes).raw.raw, fraction.raw.raw, reduced.n.raw.raw)};
  }
#endif
  return detail::ExpOfNormal<detail::kHeadroom>(ZeroWhere(vanishes, x)) *
         ZeroWhere(vanishes, Vec<T, N>(detail::kWithoutHeadroom));
}

/// Exact for whole numbers.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Exp2(Vec<T, N> x) {
  using Limits = std::numeric_limits<T>;
  const auto bounded =
      detail::AtLeast(detail::AtMost(x, Limits::max_exponent + 1), Limits::min_exponent - Limits::digits - 2);
  const Vec<T, N> whole = Round(bounded);
  return detail::Scale(1 + detail::Expm1OfReduced((bounded - whole) * std::numbers::ln2), whole);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Expm1(Vec<T, N> x) {
  const auto bounded = detail::AtLeast(detail::AtMost(x, detail::Constants<T>::kExpHighest), -40);
  return CopySign(detail::Expm1OfBounded(bounded), x);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Log(Vec<T, N> x) {
  return detail::WithLogLimits(x, detail::LogOfPositive(x, Vec<T, N>(0)));
}

/// Exact for powers of two.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Log2(Vec<T, N> x) {
  return detail::WithLogLimits(x, detail::LogOfPositive<true>(x, Vec<T, N>(0)));
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Log1p(Vec<T, N> x) {
  const Vec<T, N> sum = 1 + x;
  const Vec<T, N> lost_in_sum = x - (sum - 1);
  return Where(x == 0, x, detail::WithLogLimits(sum, detail::LogOfPositive(sum, lost_in_sum / sum)));
}

/// Keeps its relative accuracy for very negative x.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Sigmoid(Vec<T, N> x) {
  const Vec<T, N> negative = BitCast<T>(Unsigned(x) | hwy::SignMask<T>());
  const Vec<T, N> small = detail::ExpUpToOne(detail::AtLeast(negative, detail::Constants<T>::kExpLowest));
  return Where(x < 0, small, Vec<T, N>(1)) / (1 + small);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Tanh(Vec<T, N> x) {
  const detail::ReducedExponent<T, N> reduced(detail::AtMost(Abs(x + x), 40));
  const Vec<T, N> grown =
      detail::MulAdd(detail::Expm1OfReduced(reduced.r), reduced.Power(), reduced.Power() - 1);
  return hn::CopySignToAbs((grown / (grown + 2)).raw, x.raw);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Erf(Vec<T, N> x) {
  if constexpr (std::is_same_v<T, float>) {
    // Minimax fits of erf(x) / x - 1 in x^2 below 1, and of log(erfc(x)) in x - 1 from 1 to 4.
    constexpr std::array kNear = {0.128379166F,  -0.37612626F,    0.112835787F,   -0.0268533472F,
                                  0.0051871622F, -0.00079978531F, 7.80690316e-05F};
    constexpr std::array kFar = {-1.84960556F,   -2.63896275F,    -0.843172371F,  -0.0412621647F,
                                 0.00945243984F, -0.00148067914F, 8.99247971e-05F};
    const Vec<T, N> size = detail::AtMost(Abs(x), 4);
    const Vec<T, N> near = detail::MulAdd(detail::Polynomial(size * size, kNear), size, size);
    const Vec<T, N> far = 1 - detail::ExpOfNormal(detail::Polynomial(size - 1, kFar));
    return CopySign(Where(size < 1, near, far), x);
  } else {
    return EachLane([](T lane) { return std::erf(lane); }, x);
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
