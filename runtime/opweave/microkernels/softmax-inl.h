// The softmax of a row of attention's scores.
#if defined(OPWEAVE_MICROKERNELS_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_SOFTMAX_INL_H
#undef OPWEAVE_MICROKERNELS_SOFTMAX_INL_H
#else
#define OPWEAVE_MICROKERNELS_SOFTMAX_INL_H
#endif

#include "opweave/simd/math-inl.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

template <class T>
HWY_INLINE auto PeakOfRow(const T* x, int64_t length) {
  using C = scalar::Computed<T>;
  return FoldRow<FoldMaxIgnoringNan, C, HWY_LANES(C)>(length,
                                                      [=](auto step) HWY_ATTR { return step.Load(x); });
}

}  // namespace detail

/// `y` may be `x`.
template <class T>
void SoftmaxOfRow(const T* x, T* y, int64_t length) {
  using C = scalar::Computed<T>;
  using V = Vec<C, HWY_LANES(C)>;
  // The output can hold the exponentials meanwhile, unless it would round them.
  constexpr bool kKeepsTerms = std::is_same_v<T, C>;
  const V peak(detail::PeakOfRow(x, length));
  const V total(FoldRow<FoldSum, C, V::kLanes>(length, [=](auto step) HWY_ATTR {
    const V term = ExpOfNegative(step.PadWith(step.Load(x) - peak, V(-1)));
    if constexpr (kKeepsTerms) step.Store(term, y);
    return term;
  }));
  const V scale = 1 / total;
  ForEachStep<V::kLanes>(length, [=](auto step) HWY_ATTR {
    step.Store((kKeepsTerms ? step.Load(y) : ExpOfNegative(step.Load(x) - peak)) * scale, y);
  });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
