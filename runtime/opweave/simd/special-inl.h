// Trigonometric functions, the tail of the normal distribution, and powers. The bounds are those of
// math-inl.h.
#if defined(OPWEAVE_SIMD_SPECIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_SPECIAL_INL_H
#undef OPWEAVE_SIMD_SPECIAL_INL_H
#else
#define OPWEAVE_SIMD_SPECIAL_INL_H
#endif

#include <array>
#include <cmath>

#include "opweave/simd/cast-inl.h"
#include "opweave/simd/math-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// The C library's erfc can be over 4 ULP off in its own type.
template <class T>
using Wider = std::conditional_t<sizeof(T) == 4, double, long double>;

/// The series of (sin(r) - r) / r^3 in r^2, long enough for |r| <= pi / 2.
template <class T>
inline constexpr auto kSineTail = [] {
  std::array<T, sizeof(T) == 4 ? 6 : 10> coefficients;
  double term = 1;
  for (size_t index = 0; index < coefficients.size(); ++index) {
    term /= -static_cast<double>((2 * index + 2) * (2 * index + 3));
    coefficients[index] = static_cast<T>(term);
  }
  return coefficients;
}();

inline constexpr double kSineLimit = 0x1p17;

/// sin(x + shift * pi) for a shift of 0 or 1/2, and |x| below kSineLimit.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ShiftedSine(Vec<T, N> x, T shift) {
  constexpr std::array<T, 3> kPi =
      sizeof(T) == 4
          ? std::array<T, 3>{0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49}
          : std::array<T, 3>{T(0x1.921fb54442d18p+1), T(0x1.1a62633145c07p-53), T(-0x1.f1976b7ed8fbcp-109)};
  const Vec<T, N> rounded = MulAdd(x, std::numbers::inv_pi, shift) + kRounder<T>;
  const Vec<T, N> turns = (rounded - kRounder<T>)-shift;
  const Vec<T, N> r = MulAdd(turns, -kPi[2], MulAdd(turns, -kPi[1], MulAdd(turns, -kPi[0], x)));
  const Vec<T, N> square = r * r;
  const Vec<T, N> sine = MulAdd(Polynomial(square, kSineTail<T>), square * r, r);
  const decltype(Unsigned(x)) odd = hn::ShiftLeft<8 * sizeof(T) - 1>(Unsigned(rounded).raw);
  return BitCast<T>(Unsigned(sine) ^ odd);
}

/// The square of `size` is never rounded, because the tail would magnify that. The fit's denominator stands
/// above and below the one division, so most of its error cancels.
template <size_t N>
HWY_INLINE Vec<float, N> GaussianTail(Vec<float, N> size, const approximations::GaussianTailFit& fit) {
  using V = Vec<float, N>;
  const V x = AtMost(size, fit.limit);
  const V weighted = x * fit.weight;
  const ReducedExponent<float, N, kHeadroom> rough(MulAdd(weighted, x, -fit.shift));
  const V r = MulAdd(rough.n, -approximations::kLn2Low,
                     MulAdd(weighted, x, MulAdd(rough.n, -approximations::kLn2High, -fit.shift)));
  const V denominator = Polynomial(x, fit.denominator);
  const V tail = MulAdd(denominator, Expm1OfReduced(r), denominator) /
                 MulAdd(denominator, x, Polynomial(x, fit.numerator));
  if constexpr (kScalesAtOnce<float, N>) return Scale(tail, rough.n);
  return tail * rough.Power() * kWithoutHeadroom;
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> GeneralPower(Vec<T, N> base, Vec<T, N> exponent) {
  return FromLibrary([](T x, T y) { return std::pow(x, y); }, base, exponent);
}

/// The series of log2(1 + f) / s in s^2, for s = f / (2 + f).
inline constexpr auto kLog2Series = [] {
  std::array<double, 7> coefficients{};
  for (size_t index = 0; index < coefficients.size(); ++index)
    coefficients[index] = 2 * std::numbers::log2e / static_cast<double>(2 * index + 1);
  return coefficients;
}();

/// The series of 2^r.
inline constexpr auto kExp2Series = [] {
  std::array<double, 10> coefficients{1};
  for (size_t index = 1; index < coefficients.size(); ++index)
    coefficients[index] = coefficients[index - 1] * std::numbers::ln2 / static_cast<double>(index);
  return coefficients;
}();

/// (2^n (1 + f))^y through float64, to some 32 bits, so that a power which float32 can hold is exact.
template <size_t N>
HWY_INLINE Vec<float, N> PowerOfReduced(Vec<float, N> n, Vec<float, N> f, Vec<float, N> y) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (N > HWY_LANES(double)) {
    using Half = Vec<float, N / 2>;
    const typename Half::D d;
    const Half lower =
        PowerOfReduced<N / 2>(hn::LowerHalf(d, n.raw), hn::LowerHalf(d, f.raw), hn::LowerHalf(d, y.raw));
    const Half upper =
        PowerOfReduced<N / 2>(hn::UpperHalf(d, n.raw), hn::UpperHalf(d, f.raw), hn::UpperHalf(d, y.raw));
    return hn::Combine(typename Vec<float, N>::D(), upper.raw, lower.raw);
  } else
#endif
  {
    using V = Vec<double, N>;
    const V s = Cast<double>(f) / (2 + Cast<double>(f));
    const V square = s * s;
    const V log = MulAdd(s, PolynomialInPairs(square, square * square, kLog2Series), Cast<double>(n));
    const V exponent = AtLeast(AtMost(Cast<double>(y) * log, 200), -200);
    const V rounded = exponent + kRounder<double>;
    const V r = exponent - (rounded - kRounder<double>);
    return Cast<float>(PolynomialInPairs(r, r * r, kExp2Series) * PowerOfTwo(rounded));
  }
}

template <size_t N, class = std::enable_if_t<(N > 1)>>
HWY_NOINLINE Vec<float, N> GeneralPower(Vec<float, N> base, Vec<float, N> exponent) {
  using V = Vec<float, N>;
  const V magnitude = Abs(base);
  const auto [n, f] = ReducedLogarithm<float, N>(magnitude);
  const V size = Where((magnitude == 1) & ~Isnan(exponent), V(1),
                       PowerOfReduced(WithLogLimits(magnitude, n), f, exponent));
  const auto is_whole = Round(exponent) == exponent;
  const auto is_odd = is_whole & (Round(exponent * 0.5F) != exponent * 0.5F);
  return Where((base < 0) & ~is_whole & ~Isinf(base), V(kNan), Where(is_odd, CopySign(size, base), size));
}

}  // namespace detail

template <class T, size_t N>
HWY_INLINE Vec<T, N> Sin(Vec<T, N> x) {
  const auto from_library = [](T lane) { return std::sin(lane); };
  if constexpr (!detail::kHasFma) return detail::FromLibrary(from_library, x);
  const auto is_near = Abs(x) < detail::kSineLimit;
  const Vec<T, N> sine = Where(x == 0, x, detail::ShiftedSine(x, T{0}));
  return HWY_LIKELY(detail::All(is_near)) ? sine : Where(is_near, sine, detail::FromLibrary(from_library, x));
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Cos(Vec<T, N> x) {
  const auto from_library = [](T lane) { return std::cos(lane); };
  if constexpr (!detail::kHasFma) return detail::FromLibrary(from_library, x);
  const auto is_near = Abs(x) < detail::kSineLimit;
  const Vec<T, N> cosine = detail::ShiftedSine(x, T{0.5});
  return HWY_LIKELY(detail::All(is_near)) ? cosine
                                          : Where(is_near, cosine, detail::FromLibrary(from_library, x));
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Asin(Vec<T, N> x) {
  return hn::Asin(typename Vec<T, N>::D(), x.raw);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Acos(Vec<T, N> x) {
  return hn::Acos(typename Vec<T, N>::D(), x.raw);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Atan(Vec<T, N> x) {
  return hn::Atan(typename Vec<T, N>::D(), x.raw);
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> Erfc(Vec<T, N> x) {
  if constexpr (std::is_same_v<T, float> && detail::kHasFma) {
    const Vec<T, N> tail = detail::GaussianTail(Abs(x), approximations::kErfcFit);
    return Where(x < 0, 2 - tail, tail);
  } else {
    return detail::FromLibrary([](detail::Wider<T> lane) { return std::erfc(lane); }, x);
  }
}

/// The cumulative distribution function of the standard normal distribution.
template <class T, size_t N>
HWY_INLINE Vec<T, N> Normcdf(Vec<T, N> x) {
  if constexpr (std::is_same_v<T, float> && detail::kHasFma) {
    const Vec<T, N> tail = detail::GaussianTail(Abs(x), approximations::kNormalTailFit);
    return Where(x > 0, 1 - tail, tail);
  } else {
    using Wide = detail::Wider<T>;
    return detail::FromLibrary([](Wide lane) { return std::erfc(-lane / std::numbers::sqrt2_v<Wide>) / 2; },
                               x);
  }
}

/// Squares and cubes are products, whatever the lanes beside them hold.
template <std::floating_point T, size_t N>
HWY_INLINE Vec<T, N> Pow(Vec<T, N> base, Vec<T, N> exponent) {
  const auto is_square = exponent == 2;
  const auto is_product = is_square | (exponent == 3);
  const Vec<T, N> product = base * Where(is_square, base, base * base);
  if (detail::All(is_product)) return product;
  // This holds for any NaN too, where the C library makes an exception of signalling ones.
  const auto is_one = (exponent == 0) | (base == 1);
  return Where(is_one, Vec<T, N>(1), Where(is_product, product, detail::GeneralPower(base, exponent)));
}

namespace detail {

/// It wraps. A negative power is 0, unless the base is 1 or -1.
template <std::integral T, size_t N>
HWY_NOINLINE Vec<T, N> PowerBySquaring(Vec<T, N> base, Vec<T, N> exponent) {
  Vec<T, N> power(1);
  if constexpr (std::is_signed_v<T>) {
    power = ZeroWhere((exponent < 0) & (base != 1) & (base != -1), power);
    exponent = Where(exponent < 0, exponent & 1, exponent);
  }
  for (auto rest = Unsigned(exponent); !All(rest == 0); rest = hn::ShiftRight<1>(rest.raw)) {
    power = Where((rest & 1) == 0, power, power * base);
    base = base * base;
  }
  return power;
}

}  // namespace detail

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> Pow(Vec<T, N> base, Vec<T, N> exponent) {
  const auto is_square = exponent == 2;
  if (detail::All(is_square)) return base * base;
  if (detail::All(is_square | (exponent == 3))) return base * Where(is_square, base, base * base);
  return detail::PowerBySquaring(base, exponent);
}

template <std::integral T, size_t N>
HWY_INLINE Vec<T, N> Fmod(Vec<T, N> a, Vec<T, N> b) {
  return detail::FromLibrary([](T x, T y) { return scalar::Fmod(x, y); }, a, b);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
