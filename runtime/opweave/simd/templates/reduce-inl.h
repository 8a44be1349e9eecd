// Turns the formulas of a spec's `reduction` into the kernels of a reduction.
#if defined(OPWEAVE_SIMD_TEMPLATES_REDUCE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_REDUCE_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_REDUCE_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_REDUCE_INL_H
#endif

#include "opweave/routines/reduction.h"
#include "opweave/simd/rows-inl.h"
#include "opweave/simd/special-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// The term of a plain fold, and the result that is the total itself.
struct Itself {
  template <class V, class... Unused>
  HWY_INLINE V operator()(V value, Unused... /*unused*/) const {
    return value;
  }
};

namespace detail {

/// Folds Term(x, peak) over elements of type T, into totals of type Total.
template <class Term, class Fold, class T, class Total, bool kUsesPeak>
struct FoldKernels {
  static constexpr size_t kLanes = HWY_LANES(Total);
  using V = Vec<Total, kLanes>;

  static void Rows(const void* x, int64_t rows, int64_t length, const void* peaks, void* totals) {
    for (int64_t index = 0; index < rows; ++index) {
      const T* row = static_cast<const T*>(x) + index * length;
      const V peak(kUsesPeak ? static_cast<const Total*>(peaks)[index] : 0);
      static_cast<Total*>(totals)[index] = FoldRow<Fold, Total, kLanes>(
          length, [=](auto step) HWY_ATTR { return Term()(Cast<Total>(step.Load(row)), peak); });
    }
  }

  /// Takes a few rows at a time, so that each is read as a stream.
  static void Columns(const void* x, int64_t rows, int64_t row_stride, int64_t width, const void* peaks,
                      void* totals) {
    constexpr int64_t kRowsAtOnce = 8;
    auto* const to = static_cast<Total*>(totals);
    std::fill_n(to, width, scalar::Cast<Total>(Fold::kIdentity));
    for (int64_t top = 0; top < rows; top += kRowsAtOnce) {
      ForEachStep<kLanes>(width, [&](auto step) HWY_ATTR {
        const V peak = kUsesPeak ? step.Load(static_cast<const Total*>(peaks)) : V(0);
        V total = step.Load(to);
        for (int64_t row = top; row < std::min(top + kRowsAtOnce, rows); ++row) {
          total = Fold()(total,
                         Term()(Cast<Total>(step.Load(static_cast<const T*>(x) + row * row_stride)), peak));
        }
        step.Store(total, to);
      });
    }
  }

  static constexpr routines::FoldStage kStage = {Rows, Columns};
};

template <class Result, class Element, class Total>
void FinishTotals(const void* totals, const void* peaks, int64_t group_size, int64_t count, void* results) {
  using V = Vec<Total, HWY_LANES(Total)>;
  ForEachStep<V::kLanes>(count, [&](auto step) HWY_ATTR {
    const V result = Result()(step.Load(static_cast<const Total*>(totals)), V(group_size),
                              step.Load(static_cast<const Total*>(peaks)));
    step.Store(Cast<runtime::StoredAs<Element>>(std::is_same_v<Element, bool> ? Min(result, V(1)) : result),
               static_cast<runtime::StoredAs<Element>*>(results));
  });
}

struct OverCount {
  template <class V>
  HWY_INLINE V operator()(V total, V count, V /*peak*/) const {
    return total / count;
  }
};

}  // namespace detail

/// Bools are folded as bytes. `Total` is the type that the formulas compute in.
template <class Term, class Fold, class Result, class Element, class Total, bool kUsesPeak>
void Reduce(runtime::RoutineCall& call) {
  using T = runtime::StoredAs<Element>;
  routines::ReductionKernels kernels = {
      .total_width = sizeof(Total),
      .terms = detail::FoldKernels<Term, Fold, T, Total, kUsesPeak>::kStage,
      .totals = detail::FoldKernels<Itself, Fold, Total, Total, false>::kStage,
      .finish = detail::FinishTotals<Result, Element, Total>};
  if constexpr (kUsesPeak) {
    kernels.peak_terms = detail::FoldKernels<Itself, FoldMax, T, Total, false>::kStage;
    kernels.peak_totals = detail::FoldKernels<Itself, FoldMax, Total, Total, false>::kStage;
  }
  routines::Reduce(call, kernels);
}

template <class Element>
void ReduceToMean(runtime::RoutineCall& call) {
  if constexpr (std::integral<Element>) {
    routines::ReduceToIntegerMean(call);
  } else {
    Reduce<Itself, FoldSum, detail::OverCount, Element, scalar::Computed<Element>, false>(call);
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
