// Helpers that keep a tile in registers, and the store that applies StoreOptions to it.
#if defined(OPWEAVE_MICROKERNELS_STORE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_STORE_INL_H
#undef OPWEAVE_MICROKERNELS_STORE_INL_H
#else
#define OPWEAVE_MICROKERNELS_STORE_INL_H
#endif

#include <utility>

#include "opweave/microkernels/activation.h"
#include "opweave/simd/math-inl.h"
#include "opweave/simd/rows-inl.h"

// GCC's `flatten` gives up on deeply nested lambdas, and the arrays that they capture then stay in memory.
#undef OPWEAVE_INLINE_LAMBDA
#define OPWEAVE_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// The same value, of which the compiler then knows nothing. It would otherwise keep a variable for each of a
/// tile's addresses, and run out of registers.
template <class T>
HWY_INLINE T Opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Calls body(0) to body(kCount - 1) with constants, so that arrays of vectors stay in registers.
template <int64_t kCount, class Body>
HWY_INLINE void Unrolled(const Body& body) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...> /*indices*/) OPWEAVE_INLINE_LAMBDA {
    (body(std::integral_constant<int64_t, kIndex>()), ...);
  }
  (std::make_index_sequence<kCount>());
}

/// For whole numbers that an int32 holds. It leaves out the saturation that Highway adds on x86.
template <size_t N>
HWY_INLINE Vec<int32_t, N> ExactInteger(Vec<float, N> whole) {
  using Raw = hn::Vec<typename Vec<int32_t, N>::D>;
#if HWY_TARGET == HWY_SCALAR
  return Raw(static_cast<int32_t>(whole.raw.raw));
#else
  using Integers [[gnu::vector_size(sizeof(Raw))]] = int32_t;
  return Raw{reinterpret_cast<decltype(Raw::raw)>(__builtin_convertvector(whole.raw.raw, Integers))};
#endif
}

/// StoreOptions, held in registers.
template <class C>
class Storer {
 public:
  using V = Vec<C, HWY_LANES(C)>;

  HWY_INLINE Storer(const microkernels::StoreOptions& options, void* result)
      : result_(static_cast<C*>(result)),
        residual_(static_cast<const C*>(options.residual)),
        low_(options.low),
        high_(options.high) {}

  template <class Step>
  HWY_INLINE void Store(Step step, int64_t offset, V total) const {
    if (residual_ != nullptr) total = total + step.Load(residual_ + offset);
    step.Store(detail::AtMost(detail::AtLeast(total, low_), high_), result_ + offset);
  }

 private:
  C* result_;
  const C* residual_;
  V low_;
  V high_;
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
