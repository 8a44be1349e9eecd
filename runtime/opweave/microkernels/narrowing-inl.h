// Covers a short run with narrower vectors. Where runs are often short, that beats a partial step, which goes
// through memory on most instruction sets.
#if defined(OPWEAVE_MICROKERNELS_NARROWING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_NARROWING_INL_H
#undef OPWEAVE_MICROKERNELS_NARROWING_INL_H
#else
#define OPWEAVE_MICROKERNELS_NARROWING_INL_H
#endif

#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <size_t N>
inline constexpr size_t kNarrowerLanes = N > 4 ? N / 2 : 1;

/// Calls visit(WholeStep<M>) once, for the widest M up to N that `length` elements fill.
template <size_t N, class Visit>
HWY_INLINE void WithWidestStep(int64_t length, const Visit& visit) {
  if constexpr (N > 1) {
    if (length < int64_t{N}) return WithWidestStep<kNarrowerLanes<N>>(length, visit);
  }
  visit(WholeStep<N>{0});
}

/// Calls visit(at) for the vectors of a run that has at least one. The last overlaps the one before.
template <int64_t kLanes, class Visit>
HWY_INLINE void CoverWithVectors(int64_t count, const Visit& visit) {
  if (count < kLanes) return;
  for (int64_t at = 0; at < count - kLanes; at += kLanes) visit(at);
  visit(count - kLanes);
}

/// Calls visit(step) for whole steps that cover `at` to `end` and do not overlap.
template <size_t N, class Visit>
HWY_INLINE void ForEachNarrowingStep(int64_t at, int64_t end, const Visit& visit) {
  for (; at + int64_t{N} <= end; at += N) visit(WholeStep<N>{at});
  if constexpr (N > 1) ForEachNarrowingStep<(N > 4 ? 4 : 1)>(at, end, visit);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
