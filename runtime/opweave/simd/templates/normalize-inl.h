// Layer normalisation and, without centring, RMS normalisation.
#if defined(OPWEAVE_SIMD_TEMPLATES_NORMALIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_NORMALIZE_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_NORMALIZE_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_NORMALIZE_INL_H
#endif

#include <cmath>

#include "opweave/routines/normalization.h"
#include "opweave/simd/math-inl.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

template <class T, class Out, bool kCentre>
void NormalizeRows(const routines::RowsToNormalize& rows, int64_t begin, int64_t end) {
  using C = scalar::Computed<T>;
  using V = Vec<C, HWY_LANES(C)>;
  const int64_t length = rows.length;
  for (int64_t row = begin; row < end; ++row) {
    const T* x = static_cast<const T*>(rows.x) + row * length;
    // The mean is kept as a distance from the first element, so that a large offset costs no accuracy.
    const C origin = kCentre && length > 0 ? scalar::Widened(x[0]) : 0;
    C offset = 0;
    if constexpr (kCentre) {
      offset =
          FoldRow<FoldSum, C, V::kLanes>(length, [=](auto step) HWY_ATTR { return step.Load(x) - origin; }) /
          static_cast<C>(length);
    }
    const auto centred = [=](auto step)
                             HWY_ATTR { return kCentre ? (step.Load(x) - origin) - offset : step.Load(x); };
    const C squares = FoldRow<FoldSum, C, V::kLanes>(length, [=](auto step) HWY_ATTR {
      const V distance = centred(step);
      return distance * distance;
    });
    const C inverse = 1 / std::sqrt(squares / static_cast<C>(length) + rows.epsilon);
    const Out* scale = static_cast<const Out*>(rows.scale) + row * rows.scale_stride;
    const Out* bias =
        rows.bias != nullptr ? static_cast<const Out*>(rows.bias) + row * rows.bias_stride : nullptr;
    Out* y = static_cast<Out*>(rows.y) + row * length;
    ForEachStep<V::kLanes>(length, [=](auto step) HWY_ATTR {
      const V unit = centred(step) * inverse;
      step.Store(bias != nullptr ? MulAdd(unit, step.Load(scale), step.Load(bias)) : unit * step.Load(scale),
                 y);
    });
    if (rows.means != nullptr) rows.means[row] = static_cast<float>(origin + offset);
    if (rows.inverse_deviations != nullptr) rows.inverse_deviations[row] = static_cast<float>(inverse);
  }
}

template <class T, bool kCentre>
inline constexpr routines::NormalizeKernels kNormalizeKernels = {
    .same_type = NormalizeRows<T, T, kCentre>,
    .to_float32 = runtime::kIsHalf<T> ? NormalizeRows<T, scalar::Computed<T>, kCentre> : nullptr,
    .in_float64 = NormalizeRows<double, double, kCentre>};

}  // namespace detail

template <class T>
void LayerNormalize(runtime::RoutineCall& call) {
  routines::Normalize(call, true, detail::kNormalizeKernels<T, true>);
}

template <class T>
void RmsNormalize(runtime::RoutineCall& call) {
  routines::Normalize(call, false, detail::kNormalizeKernels<T, false>);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
