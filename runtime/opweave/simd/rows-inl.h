// Walks and folds a row of any length with whole vectors, and one partial vector at its end.
#if defined(OPWEAVE_SIMD_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_ROWS_INL_H
#undef OPWEAVE_SIMD_ROWS_INL_H
#else
#define OPWEAVE_SIMD_ROWS_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "opweave/simd/cast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// A step over all N lanes. It loads elements as they are computed, and rounds them when it stores.
template <size_t N>
struct WholeStep {
  template <class T>
  HWY_INLINE auto Load(const T* row) const {
    return Lanes<T>::template Load<N, uint8_t>(reinterpret_cast<const std::byte*>(row + at));
  }

  template <class V, class T>
  HWY_INLINE void Store(V values, T* row) const {
    Lanes<T>::Store(values, reinterpret_cast<std::byte*>(row + at), false);
  }

  /// Replaces the lanes that lie past the row's end.
  template <class V>
  HWY_INLINE V PadWith(V values, V /*padding*/) const {
    return values;
  }

  int64_t at;
};

/// Whether one instruction loads or stores some of N lanes of T, and leaves the memory of the others alone.
template <class T, size_t N>
inline constexpr bool kHasMaskedAccess =
#ifdef OPWEAVE_SANITIZED
    false;  // The sanitizers check a copy, but not such an instruction.
#else
    HWY_MEM_OPS_MIGHT_FAULT == 0 || (HWY_TARGET == HWY_AVX2 && sizeof(T) >= 4 && N * sizeof(T) == 32);
#endif

#if HWY_TARGET == HWY_AVX2
/// Stores the first `count` lanes, which must be fewer than N. On Zen 3 a masked store takes four times as
/// long.
template <size_t N, class Raw, class T>
HWY_INLINE void StoreInHalves(Raw values, size_t count, T* to) {
  if constexpr (N > 1) {
    const hn::CappedTag<T, N / 2> half;
    auto rest = hn::LowerHalf(half, values);
    if ((count & N / 2) != 0) {
      hn::StoreU(rest, half, to);
      rest = hn::UpperHalf(half, values);
      to += N / 2;
    }
    StoreInHalves<N / 2>(rest, count, to);
  }
}
#endif

/// The same over the first `count` lanes. The others load as 0, and their memory is not touched.
template <size_t N>
struct PartialStep {
  template <class T>
  HWY_INLINE auto Load(const T* row) const {
    using Stored = typename Lanes<T>::Stored;
    const Vec<Stored, N> stored = LoadStored(reinterpret_cast<const Stored*>(row + at));
    if constexpr (runtime::kIsHalf<T>) {
      return Widen<T>(stored);
    } else {
      return stored;
    }
  }

  template <class V, class T>
  HWY_INLINE void Store(V values, T* row) const {
    if constexpr (runtime::kIsHalf<T>) {
      Store(Narrow<T>(values), reinterpret_cast<uint16_t*>(row));
    } else {
      StoreRaw(typename V::D(), values.raw, row + at);
    }
  }

  template <class D, class T>
  HWY_INLINE void StoreRaw(D d, hn::Vec<D> values, T* to) const {
#if HWY_TARGET == HWY_AVX2
    if (count >= N) return hn::StoreU(values, d, to);
    StoreInHalves<N>(values, count, to);
#else
    if constexpr (kHasMaskedAccess<T, N>) {
      hn::BlendedStore(values, hn::FirstN(d, count), d, to);
    } else {
      T lanes[N];
      hn::StoreU(values, d, lanes);
      std::memcpy(to, lanes, count * sizeof(T));
    }
#endif
  }

  template <class Stored>
  HWY_INLINE Vec<Stored, N> LoadStored(const Stored* from) const {
    const hn::CappedTag<Stored, N> d;
    if constexpr (kHasMaskedAccess<Stored, N>) {
      return hn::MaskedLoad(hn::FirstN(d, count), d, from);
    } else if constexpr (sizeof(Stored) == 2 && kHasMaskedAccess<uint32_t, N>) {
      // Pairs can be masked. An odd last element comes on its own.
      const hn::CappedTag<uint32_t, N> d_pairs;
      const auto pairs =
          hn::MaskedLoad(hn::FirstN(d_pairs, count / 2), d_pairs, reinterpret_cast<const uint32_t*>(from));
      const auto is_odd_last = hn::AndNot(hn::FirstN(d, count / 2 * 2), hn::FirstN(d, count));
      return hn::IfThenElse(is_odd_last, hn::Set(d, count % 2 != 0 ? from[count - 1] : 0),
                            hn::BitCast(d, hn::LowerHalf(pairs)));
    } else {
      Stored lanes[N] = {};
      std::memcpy(lanes, from, std::min(count, N) * sizeof(Stored));
      return hn::LoadU(d, lanes);
    }
  }

  template <class V>
  HWY_INLINE V PadWith(V values, V padding) const {
    return hn::IfThenElse(hn::FirstN(typename V::D(), count), values.raw, padding.raw);
  }

  int64_t at;
  size_t count;
};

/// Calls visit(step) for the steps that cover `length` elements.
template <size_t N, class Visit>
HWY_INLINE void ForEachStep(int64_t length, const Visit& visit) {
  int64_t at = 0;
  for (; at + int64_t{N} <= length; at += N) visit(WholeStep<N>{at});
  if constexpr (N > 1) {
    if (at < length) visit(PartialStep<N>{at, static_cast<size_t>(length - at)});
  }
}

// The ways to fold. `a` is the running total. It goes second in Min and Max, where its latency is lowest.
// clang-format off
struct FoldSum {
  static constexpr double kIdentity = 0;
  template <class V> HWY_INLINE V operator()(V a, V b) const { return a + b; }
};
struct FoldProd {
  static constexpr double kIdentity = 1;
  template <class V> HWY_INLINE V operator()(V a, V b) const { return a * b; }
};
struct FoldMin {
  static constexpr double kIdentity = kInfinity;
  template <class V> HWY_INLINE V operator()(V a, V b) const { return Min(b, a); }
};
struct FoldMax {
  static constexpr double kIdentity = -kInfinity;
  template <class V> HWY_INLINE V operator()(V a, V b) const { return Max(b, a); }
};
/// Quicker than FoldMax, for code that meets any NaN again later.
struct FoldMaxIgnoringNan {
  static constexpr double kIdentity = -kInfinity;
  template <class V> HWY_INLINE V operator()(V a, V b) const { return hn::Max(a.raw, b.raw); }
};
// clang-format on

/// Folds together the lanes that are a multiple of `kKept` apart.
template <size_t kKept, class Fold, class T, size_t N>
HWY_INLINE Vec<T, kKept> FoldLanesTo(Vec<T, N> lanes) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (N > kKept) {
    using Half = Vec<T, N / 2>;
    const typename Half::D d;
    return FoldLanesTo<kKept, Fold>(
        Fold()(Half(hn::LowerHalf(d, lanes.raw)), Half(hn::UpperHalf(d, lanes.raw))));
  }
#endif
  if constexpr (N == kKept) return lanes;
}

template <class Fold, class T, size_t N>
HWY_INLINE T FoldLanes(Vec<T, N> lanes) {
  return hn::GetLane(FoldLanesTo<1, Fold>(lanes).raw);
}

/// Folds term(step) over a row. Four totals hide the latency, and start afresh often enough that the error
/// of a long sum stays small.
template <class Fold, class T, size_t N, class Term>
HWY_INLINE T FoldRow(int64_t length, const Term& term) {
  using V = Vec<T, N>;
  constexpr int64_t kStride = 4 * N;
  constexpr int64_t kPartialSumLength = 64 * kStride;
  const Fold fold;
  const V identity(scalar::Cast<T>(Fold::kIdentity));
  V total = identity;
  int64_t at = 0;
  while (at + kStride <= length) {
    V a = identity;
    V b = identity;
    V c = identity;
    V d = identity;
    for (const int64_t end = std::min(at + kPartialSumLength, length); at + kStride <= end; at += kStride) {
      a = fold(a, term(WholeStep<N>{at}));
      b = fold(b, term(WholeStep<N>{at + int64_t{N}}));
      c = fold(c, term(WholeStep<N>{at + int64_t{2 * N}}));
      d = fold(d, term(WholeStep<N>{at + int64_t{3 * N}}));
    }
    total = fold(total, fold(fold(a, b), fold(c, d)));
  }
  ForEachStep<N>(length - at, [&](auto step) HWY_ATTR {
    step.at += at;
    total = fold(total, step.PadWith(term(step), identity));
  });
  return FoldLanes<Fold>(total);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
