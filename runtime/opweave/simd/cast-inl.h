// Conversions between element types, by the rules of base/convert.h.
#if defined(OPWEAVE_SIMD_CAST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_CAST_INL_H
#undef OPWEAVE_SIMD_CAST_INL_H
#else
#define OPWEAVE_SIMD_CAST_INL_H
#endif

#include <cstring>

#include "opweave/base/number_text.h"
#include "opweave/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// C++'s conversion of each lane, which Highway lacks for some pairs of types.
template <class To, class From, size_t N>
HWY_INLINE Vec<To, N> ConvertLanes(Vec<From, N> x) {
  using Source [[gnu::vector_size(N * sizeof(From))]] = From;
  using Target [[gnu::vector_size(N * sizeof(To))]] = To;
  Source source;
  std::memcpy(&source, &x.raw, sizeof(source));
  const Target target = __builtin_convertvector(source, Target);
  return LoadVector<To, N>(reinterpret_cast<const std::byte*>(&target));
}

template <class To, class From, size_t N>
HWY_INLINE Vec<To, N> Resize(Vec<From, N> x) {
  if constexpr (sizeof(To) == sizeof(From)) {
    return BitCast<To>(x);
  } else if constexpr (sizeof(To) < sizeof(From)) {
    using Narrow = Vec<hwy::MakeUnsigned<To>, N>;
    return BitCast<To>(Narrow(hn::TruncateTo(typename Narrow::D(), Unsigned(x).raw)));
  } else {
    constexpr size_t kBytes = sizeof(To) == 8 && sizeof(From) < 4 ? 4 : sizeof(To);
    using Wider = Vec<std::conditional_t<std::is_signed_v<From>, hwy::SignedFromSize<kBytes>,
                                         hwy::UnsignedFromSize<kBytes>>,
                      N>;
    return Resize<To>(Wider(hn::PromoteTo(typename Wider::D(), x.raw)));
  }
}

template <class To, class From, size_t N>
HWY_INLINE Vec<To, N> Saturate(Vec<From, N> x) {
  using Limits = std::numeric_limits<To>;
  using Whole = std::conditional_t<(sizeof(To) < 4), int32_t, To>;
  if constexpr (Limits::digits <= std::numeric_limits<From>::digits) {
    // Both limits are exact, so clamping is enough.
    using V = Vec<From, N>;
    const V clamped = hn::Min(hn::Max(x.raw, V(Limits::min()).raw), V(Limits::max()).raw);
    return Resize<To>(ConvertLanes<Whole>(ZeroWhere(Isnan(x), clamped)));
  }
  if constexpr (std::is_same_v<To, int64_t> && HWY_TARGET == HWY_AVX2) {
    // AVX2 converts only to 32-bit integers, which most results fit.
    if (HWY_LIKELY(All(Abs(x) < 0x1p31))) return Resize<To>(ConvertLanes<int32_t>(x));
  }
  const auto too_high = x >= static_cast<From>(Limits::max());
  const Vec<From, N> safe = Where(too_high | Isnan(x), Vec<From, N>(0), Max(x, Vec<From, N>(Limits::min())));
  return Resize<To>(Where(too_high, Vec<Whole, N>(Limits::max()), ConvertLanes<Whole>(safe)));
}

/// As scalar::RoundedToOdd.
template <class From, size_t N>
HWY_INLINE Vec<float, N> RoundedToOdd(Vec<From, N> x) {
  From lanes[N];
  float rounded[N];
  hn::StoreU(x.raw, typename Vec<From, N>::D(), lanes);
  for (size_t lane = 0; lane < N; ++lane) rounded[lane] = scalar::RoundedToOdd(lanes[lane]);
  return hn::LoadU(typename Vec<float, N>::D(), rounded);
}

}  // namespace detail

/// A 16-bit float comes as a float32, and is rounded when it is stored.
template <class To, class From, size_t N>
HWY_INLINE auto Cast(Vec<From, N> x) {
  using Computed = scalar::Computed<To>;
  // Every integer that is finite as a float16 is exact as a float32.
  constexpr bool kRoundsTwice = runtime::kIsHalf<To> && sizeof(From) >= 4 && !std::is_same_v<From, float> &&
                                (std::is_same_v<To, Bfloat16> || std::is_same_v<From, double>);
  if constexpr (std::is_same_v<To, std::string>) {
    return MadeText{scalar::TextOf(hn::GetLane(x.raw))};
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != 0;
  } else if constexpr (std::is_same_v<Computed, From>) {
    return x;
  } else if constexpr (N == 1) {
    return Vec<Computed, N>(scalar::Cast<To>(hn::GetLane(x.raw)));
  } else if constexpr (kRoundsTwice) {
    return detail::RoundedToOdd(x);
  } else if constexpr (std::integral<To> && std::integral<From>) {
    return detail::Resize<To>(x);
  } else if constexpr (std::integral<To>) {
    return detail::Saturate<To>(x);
  } else if constexpr (sizeof(From) < 4) {
    return detail::ConvertLanes<Computed>(detail::Resize<int32_t>(x));
  } else if constexpr (std::is_same_v<From, int64_t> && HWY_TARGET == HWY_AVX2) {
    // AVX2 converts only 32-bit integers, which most of these are.
    const Vec<int32_t, N> low = detail::Resize<int32_t>(x);
    if (HWY_LIKELY(detail::All(detail::Resize<int64_t>(low) == x)))
      return detail::ConvertLanes<Computed>(low);
    return detail::ConvertLanes<Computed>(x);
  } else {
    return detail::ConvertLanes<Computed>(x);
  }
}

template <class To, class U, size_t N>
HWY_INLINE auto Cast(Mask<U, N> truth) {
  if constexpr (std::is_same_v<To, bool>) {
    return truth;
  } else if constexpr (std::is_same_v<To, std::string>) {
    return MadeText{truth.Bits() != 0 ? "1" : "0"};
  } else {
    using V = Vec<scalar::Computed<To>, N>;
    return Where(truth, V(1), V(0));
  }
}

template <class To>
HWY_INLINE auto Cast(Text text) {
  if constexpr (std::is_same_v<To, std::string>) {
    return text;
  } else if constexpr (std::is_same_v<To, bool>) {
    return Mask<uint8_t, 1>(scalar::FromText<bool>(*text.string));
  } else {
    return Vec<scalar::Computed<To>, 1>(scalar::FromText<To>(*text.string));
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
