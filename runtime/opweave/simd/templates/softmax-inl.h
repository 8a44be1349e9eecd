// Softmax and its logarithm, along one axis or over all axes from one onward.
#if defined(OPWEAVE_SIMD_TEMPLATES_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_SOFTMAX_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_SOFTMAX_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_SOFTMAX_INL_H
#endif

#include "opweave/base/routine_call.h"
#include "opweave/base/window.h"
#include "opweave/simd/math-inl.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// exp(x) for x <= 0. Masked scores are common, and letting them underflow takes a slow microcode path.
template <class T, size_t N>
HWY_INLINE Vec<T, N> ExpOfNegative(Vec<T, N> x) {
  const auto vanishes = x < detail::Constants<T>::kExpLowest;
  const Vec<T, N> zero(0);
  return Where(vanishes, zero, detail::ExpOfModerate(Where(vanishes, zero, x)));
}

namespace detail {

/// For the logarithm, the greatest elements are counted apart: beside their 1, small terms would vanish.
template <bool kLogarithm, class V>
HWY_INLINE V SoftmaxTerm(V below_peak) {
  return kLogarithm ? Where(below_peak == 0, V(0), ExpOfNegative(below_peak)) : ExpOfNegative(below_peak);
}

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

namespace detail {

/// As many rows as stay in the first cache share one logarithm, with a lane each.
template <class T>
void LogSoftmaxOfRows(const T* x, T* y, int64_t rows, int64_t length) {
  using C = scalar::Computed<T>;
  using V = Vec<C, HWY_LANES(C)>;
  constexpr int64_t kBatchElements = 2048;
  const int64_t batch = std::clamp<int64_t>(kBatchElements / length, 1, V::kLanes);
  const WholeStep<V::kLanes> all_lanes{0};
  for (; rows > 0; rows -= batch) {
    const int64_t count = std::min(batch, rows);
    C peaks[V::kLanes];
    C logarithms[V::kLanes] = {};
    for (int64_t row = 0; row < count; ++row) peaks[row] = PeakOfRow(x + row * length, length);
    for (int64_t row = 0; row < count; ++row) {
      const V peak(peaks[row]);
      V at_peak(0);
      const C total = FoldRow<FoldSum, C, V::kLanes>(length, [&](auto step) HWY_ATTR {
        const V below_peak = step.PadWith(step.Load(x + row * length) - peak, V(-1));
        at_peak = Where(below_peak == 0, at_peak + 1, at_peak);
        return SoftmaxTerm<true>(below_peak);
      });
      logarithms[row] = total + (FoldLanes<FoldSum>(at_peak) - 1);
    }
    all_lanes.Store(Log1p(all_lanes.Load(logarithms)), logarithms);
    for (int64_t row = 0; row < count; ++row, x += length, y += length) {
      ForEachStep<V::kLanes>(length, [=, peak = V(peaks[row]), shift = V(logarithms[row])](auto step)
                                         HWY_ATTR { step.Store((step.Load(x) - peak) - shift, y); });
    }
  }
}

template <bool kLogarithm, class T>
void SoftmaxOfColumns(const T* x, T* y, int64_t rows, int64_t row_stride, int64_t width) {
  using C = scalar::Computed<T>;
  using V = Vec<C, HWY_LANES(C)>;
  constexpr int64_t kStretch = 256;
  ForEachStep<V::kLanes>(width, [=](auto step) HWY_ATTR {
    V peak(-kInfinity);
    for (int64_t row = 0; row < rows; ++row)
      peak = FoldMaxIgnoringNan()(peak, step.Load(x + row * row_stride));
    const auto shifted = [&](int64_t row) HWY_ATTR { return step.Load(x + row * row_stride) - peak; };
    V total(0);
    V other_peaks(-1);
    for (int64_t top = 0; top < rows; top += kStretch) {
      V part(0);
      for (int64_t row = top; row < std::min(top + kStretch, rows); ++row) {
        part = part + SoftmaxTerm<kLogarithm>(shifted(row));
        if constexpr (kLogarithm) other_peaks = other_peaks + Where(shifted(row) == 0, V(1), V(0));
      }
      total = total + part;
    }
    const V scale = kLogarithm ? Log1p(total + other_peaks) : 1 / total;
    for (int64_t row = 0; row < rows; ++row)
      step.Store(kLogarithm ? shifted(row) - scale : ExpOfNegative(shifted(row)) * scale,
                 y + row * row_stride);
  });
}

}  // namespace detail

template <class T, bool kLogarithm, bool kFlatten>
void Softmax(runtime::RoutineCall& call) {
  constexpr int64_t kStrip = 64;
  const runtime::TensorView& data = call.input(0);
  runtime::AroundAxis lines(data.shape(), runtime::NormalAxis(call.Integers<1>()[0], data.rank));
  if (kFlatten) lines.length *= std::exchange(lines.inner, 1);
  const runtime::TensorView target = call.Output(0, data.element_type, data.shape());
  if (target.size() == 0) return;
  const int64_t strips = runtime::DivideUp(lines.inner, kStrip);
  call.TeamFor(data).ForRanges(lines.outer * strips, [&](int64_t begin, int64_t end) HWY_ATTR {
    if (kLogarithm && lines.inner == 1) {
      return detail::LogSoftmaxOfRows(data.as<T>() + begin * lines.length,
                                      target.as<T>() + begin * lines.length, end - begin, lines.length);
    }
    for (int64_t unit = begin; unit < end; ++unit) {
      if (lines.inner == 1) {
        SoftmaxOfRow(data.as<T>() + unit * lines.length, target.as<T>() + unit * lines.length, lines.length);
        continue;
      }
      const int64_t left = unit % strips * kStrip;
      const int64_t start = unit / strips * lines.length * lines.inner + left;
      detail::SoftmaxOfColumns<kLogarithm>(data.as<T>() + start, target.as<T>() + start, lines.length,
                                           lines.inner, std::min(kStrip, lines.inner - left));
    }
  });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
