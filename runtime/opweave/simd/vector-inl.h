// The values that a formula computes with: N numbers or N truth values, with C++'s operators.
#if defined(OPWEAVE_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_VECTOR_INL_H
#undef OPWEAVE_SIMD_VECTOR_INL_H
#else
#define OPWEAVE_SIMD_VECTOR_INL_H
#endif

#include "opweave/simd/targets.h"

#include <hwy/highway.h>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "opweave/base/operator_row.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <class S>
concept Scalar = std::is_arithmetic_v<S>;

/// Any of the types that hold N values.
template <class V>
concept Vector = requires {
  V::kLanes;
};

/// N truth values, held as a mask over lanes of the unsigned type U.
template <class U, size_t N>
struct Mask {
  using D = hn::CappedTag<U, N>;
  static constexpr size_t kLanes = N;

  HWY_INLINE Mask(hn::Mask<D> mask) : raw(mask) {}
  HWY_INLINE explicit Mask(bool all) : raw(hn::Ne(hn::Set(D(), U{all}), hn::Zero(D()))) {}

  template <class Other>
  HWY_INLINE explicit Mask(Mask<Other, N> other) : raw(FromBits(other.Bits()).raw) {}

  /// Bit i stands for lane i.
  static HWY_INLINE Mask FromBits(uint64_t bits) {
    return hn::LoadMaskBits(D(), reinterpret_cast<const uint8_t*>(&bits));
  }

  HWY_INLINE uint64_t Bits() const {
    uint8_t bytes[8];
    hn::StoreMaskBits(D(), raw, bytes);
    hwy::UnsignedFromSize<(N + 7) / 8> bits;
    std::memcpy(&bits, bytes, sizeof(bits));
    return bits;
  }

  hn::Mask<D> raw;
};

/// N numbers of type T.
template <class T, size_t N>
struct Vec {
  using D = hn::CappedTag<T, N>;
  using Truth = Mask<hwy::MakeUnsigned<T>, N>;
  static constexpr size_t kLanes = N;

  HWY_INLINE Vec(hn::Vec<D> vector) : raw(vector) {}

  template <Scalar S>
  HWY_INLINE explicit Vec(S value) : raw(hn::Set(D(), static_cast<T>(value))) {}

  static HWY_INLINE Truth Holds(hn::Mask<D> mask) { return hn::RebindMask(typename Truth::D(), mask); }

  hn::Vec<D> raw;
};

template <class To, class T, size_t N>
HWY_INLINE Vec<To, N> BitCast(Vec<T, N> x) {
  return hn::BitCast(hn::CappedTag<To, N>(), x.raw);
}

template <class T, size_t N>
HWY_INLINE Vec<hwy::MakeUnsigned<T>, N> Unsigned(Vec<T, N> x) {
  return BitCast<hwy::MakeUnsigned<T>>(x);
}

/// Applies a scalar function to each lane, for what has no vector form.
template <class Function, class T, size_t N, class... More>
HWY_INLINE Vec<T, N> EachLane(Function function, Vec<T, N> x, More... more) {
  struct Spilled {
    T lanes[N];
  };
  const typename Vec<T, N>::D d;
  const auto spill = [d](Vec<T, N> vector) HWY_ATTR {
    Spilled spilled;
    hn::StoreU(vector.raw, d, spilled.lanes);
    return spilled;
  };
  Spilled result;
  [&](const auto&... spilled) HWY_ATTR {
    for (size_t lane = 0; lane < N; ++lane)
      result.lanes[lane] = static_cast<T>(function(spilled.lanes[lane]...));
  }(spill(x), spill(more)...);
  return hn::LoadU(d, result.lanes);
}

/// Prefetches `bytes` bytes, starting `ahead_bytes` after `from`. The address is an integer sum, because it
/// may lie past the array.
HWY_INLINE void PrefetchAhead(const void* from, int64_t ahead_bytes, size_t bytes) {
#pragma GCC unroll 4
  for (size_t line = 0; line < bytes; line += 64) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + ahead_bytes + line));
  }
}

namespace detail {

/// Many vector forms rely on a fused multiply-add. Targets without one call the C library.
inline constexpr bool kHasFma = HWY_NATIVE_FMA != 0;

template <class U, size_t N>
HWY_INLINE bool All(Mask<U, N> truth) {
  return hn::AllTrue(typename Mask<U, N>::D(), truth.raw);
}

/// For rare lanes and slow functions: one copy of the code, however many loops use it.
template <class T, size_t N, class... More>
HWY_NOINLINE Vec<T, N> FromLibrary(auto function, Vec<T, N> x, More... more) {
  return EachLane(function, x, more...);
}

}  // namespace detail

// Truth values. Masks over different lane widths combine at the width of the left one.

template <class U, class W, size_t N>
HWY_INLINE Mask<U, N> operator&(Mask<U, N> a, Mask<W, N> b) {
  return hn::And(a.raw, Mask<U, N>(b).raw);
}

template <class U, class W, size_t N>
HWY_INLINE Mask<U, N> operator|(Mask<U, N> a, Mask<W, N> b) {
  return hn::Or(a.raw, Mask<U, N>(b).raw);
}

template <class U, class W, size_t N>
HWY_INLINE Mask<U, N> operator^(Mask<U, N> a, Mask<W, N> b) {
  return hn::Xor(a.raw, Mask<U, N>(b).raw);
}

template <class U, size_t N>
HWY_INLINE Mask<U, N> operator~(Mask<U, N> a) {
  return hn::Not(a.raw);
}

template <class U, class W, size_t N>
HWY_INLINE Mask<U, N> operator==(Mask<U, N> a, Mask<W, N> b) {
  return ~(a ^ b);
}

template <class U, class W, size_t N>
HWY_INLINE Mask<U, N> operator!=(Mask<U, N> a, Mask<W, N> b) {
  return a ^ b;
}

// Comparisons follow IEEE 754: only != holds for NaN.

template <class T, size_t N>
HWY_INLINE auto operator==(Vec<T, N> a, Vec<T, N> b) {
  return Vec<T, N>::Holds(hn::Eq(a.raw, b.raw));
}

template <class T, size_t N>
HWY_INLINE auto operator!=(Vec<T, N> a, Vec<T, N> b) {
  // Highway's Ne is false for NaN on x86.
  if constexpr (std::floating_point<T>) return ~(a == b);
  return Vec<T, N>::Holds(hn::Ne(a.raw, b.raw));
}

template <class T, size_t N>
HWY_INLINE auto operator>(Vec<T, N> a, Vec<T, N> b) {
  return Vec<T, N>::Holds(hn::Gt(a.raw, b.raw));
}

template <class T, size_t N>
HWY_INLINE auto operator>=(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (std::floating_point<T>) {
    return Vec<T, N>::Holds(hn::Ge(a.raw, b.raw));
  } else {
    return ~(b > a);
  }
}

template <Vector V>
HWY_INLINE auto operator<(V a, V b) {
  return b > a;
}

template <Vector V>
HWY_INLINE auto operator<=(V a, V b) {
  return b >= a;
}

// Selection keeps every bit.

template <class U, class T, size_t N>
HWY_INLINE Vec<T, N> Where(Mask<U, N> condition, Vec<T, N> yes, Vec<T, N> no) {
  const typename Vec<T, N>::Truth same_width(condition);
  return hn::IfThenElse(hn::RebindMask(typename Vec<T, N>::D(), same_width.raw), yes.raw, no.raw);
}

/// Cheaper than a selection between two values.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ZeroWhere(typename Vec<T, N>::Truth condition, Vec<T, N> x) {
  return hn::IfThenZeroElse(hn::RebindMask(typename Vec<T, N>::D(), condition.raw), x.raw);
}

template <class U, class W, size_t N>
HWY_INLINE Mask<U, N> Where(Mask<U, N> condition, Mask<W, N> yes, Mask<W, N> no) {
  return (condition & yes) | (~condition & no);
}

template <class V>
HWY_INLINE V Where(bool condition, V yes, V no) {
  return condition ? yes : no;
}

// A scalar beside a vector stands for that value in every lane.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define OPWEAVE_ACCEPT_SCALARS(op)        \
  template <Vector V, Scalar S>           \
  HWY_INLINE auto operator op(V a, S b) { \
    return a op V(b);                     \
  }                                       \
  template <Scalar S, Vector V>           \
  HWY_INLINE auto operator op(S a, V b) { \
    return V(a) op b;                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
OPWEAVE_ACCEPT_SCALARS(+) OPWEAVE_ACCEPT_SCALARS(-) OPWEAVE_ACCEPT_SCALARS(*) OPWEAVE_ACCEPT_SCALARS(/)
OPWEAVE_ACCEPT_SCALARS(&) OPWEAVE_ACCEPT_SCALARS(|) OPWEAVE_ACCEPT_SCALARS(^)
OPWEAVE_ACCEPT_SCALARS(<<) OPWEAVE_ACCEPT_SCALARS(>>) OPWEAVE_ACCEPT_SCALARS(==) OPWEAVE_ACCEPT_SCALARS(!=)
OPWEAVE_ACCEPT_SCALARS(<) OPWEAVE_ACCEPT_SCALARS(<=) OPWEAVE_ACCEPT_SCALARS(>) OPWEAVE_ACCEPT_SCALARS(>=)
// clang-format on
#undef OPWEAVE_ACCEPT_SCALARS

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
