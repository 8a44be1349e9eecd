#include "opweave/microkernels/pooling.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/pooling.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::PoolWindows;

template <class Fold>
constexpr bool kDivides = std::is_same_v<Fold, FoldSum>;

template <class T>
constexpr size_t kPoolLanes = std::min<size_t>(HWY_LANES(T), 32);

/// N elements that lie kStep apart.
template <size_t N, int64_t kStep, class T>
HWY_INLINE Vec<T, N> LoadEvery(const T* x) {
  const hn::CappedTag<T, N> d;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kStep == 2 && N > 1) return hn::ConcatEven(d, hn::LoadU(d, x + N), hn::LoadU(d, x));
  if constexpr (kStep == 4 && N > 1)
    return hn::ConcatEven(d, LoadEvery<N, 2>(x + 2 * N).raw, LoadEvery<N, 2>(x).raw);
  if constexpr (kStep == 3 && N > 1) {
    hn::Vec<decltype(d)> parts[3];
    hn::LoadInterleaved3(d, x, parts[0], parts[1], parts[2]);
    return parts[0];
  }
#endif
  return hn::LoadU(d, x);
}

/// Calls store(step, fold) for `length` results, at least N. The last vector overlaps the one before it.
template <class Fold, size_t N, int64_t kStep, class T, class Store>
HWY_INLINE void FoldTaps(const T* x, int64_t taps, int64_t tap_stride, int64_t length, const Store& store) {
  constexpr int64_t kLanes = N;
  const Fold fold;
  int64_t at = 0;
  for (; N == kPoolLanes<T> && at + 4 * kLanes <= length; at += 4 * kLanes) {
    const T* tap = x + at * kStep;
    const auto load = [&](int64_t vector)
                          HWY_ATTR { return LoadEvery<N, kStep>(tap + vector * kLanes * kStep); };
    auto a = load(0);
    auto b = load(1);
    auto c = load(2);
    auto d = load(3);
    for (int64_t left = taps; left > 1; --left) {
      tap += tap_stride;
      a = fold(a, load(0));
      b = fold(b, load(1));
      c = fold(c, load(2));
      d = fold(d, load(3));
    }
    store(WholeStep<N>{at}, a);
    store(WholeStep<N>{at + kLanes}, b);
    store(WholeStep<N>{at + 2 * kLanes}, c);
    store(WholeStep<N>{at + 3 * kLanes}, d);
  }
  for (; at < length; at += kLanes) {
    at = std::min(at, length - kLanes);
    const T* tap = x + at * kStep;
    auto total = LoadEvery<N, kStep>(tap);
    for (int64_t left = taps; left > 1; --left) total = fold(total, LoadEvery<N, kStep>(tap += tap_stride));
    store(WholeStep<N>{at}, total);
  }
}

template <class Fold, class T>
void PoolWithLanesInTaps(const PoolWindows& given) {
  // A copy, which no store can alias.
  const PoolWindows job = given;
  const auto* line_counts = reinterpret_cast<const T*>(job.line_counts);
  const auto* window_counts = reinterpret_cast<const T*>(job.window_counts);
  const bool divides = kDivides<Fold> && line_counts != nullptr;
  WithWidestStep<kPoolLanes<T>>(job.length, [&]<size_t N>(WholeStep<N>) HWY_ATTR {
    for (int64_t line = 0; line < job.lines.count; ++line) {
      const T* x = reinterpret_cast<const T*>(job.x) + line * job.lines.x_stride;
      for (int64_t window = 0; window < job.windows.count; ++window) {
        T* y = reinterpret_cast<T*>(job.y) + line * job.lines.y_stride + window * job.windows.y_stride;
        const T count = divides ? line_counts[line] * window_counts[window] : 1;
        if (job.taps == 0) {
          std::fill_n(y, job.length, kDivides<Fold> ? -T{0} / count : scalar::Cast<T>(Fold::kIdentity));
          continue;
        }
        FoldTaps<Fold, N, 1>(x + window * job.windows.x_stride, job.taps, job.tap_stride, job.length,
                             [&](WholeStep<N> step, Vec<T, N> total) HWY_ATTR {
                               if constexpr (kDivides<Fold>) {
                                 if (divides) total = total / count;
                               }
                               step.Store(total, y);
                             });
      }
    }
  });
}

template <class Fold, class T, int64_t kStep>
HWY_NOINLINE void PoolWindowsApart(const PoolWindows& given) {
  const PoolWindows job = given;
  const auto* line_counts = reinterpret_cast<const T*>(job.line_counts);
  const auto* window_counts = reinterpret_cast<const T*>(job.window_counts);
  WithWidestStep<kPoolLanes<T>>(job.windows.count, [&]<size_t N>(WholeStep<N>) HWY_ATTR {
    for (int64_t line = 0; line < job.lines.count; ++line) {
      const T* x = reinterpret_cast<const T*>(job.x) + line * job.lines.x_stride;
      T* y = reinterpret_cast<T*>(job.y) + line * job.lines.y_stride;
      FoldTaps<Fold, N, kStep>(x, job.taps, job.tap_stride, job.windows.count,
                               [&](WholeStep<N> step, Vec<T, N> total) HWY_ATTR {
                                 if constexpr (kDivides<Fold>) {
                                   if (line_counts != nullptr)
                                     total = total / (step.Load(window_counts) * line_counts[line]);
                                 }
                                 step.Store(total, y);
                               });
    }
  });
}

template <class Fold, class T>
void PoolWithLanesInWindows(const PoolWindows& job) {
  if (job.windows.x_stride == 4) return PoolWindowsApart<Fold, T, 4>(job);
  if (job.windows.x_stride == 3) return PoolWindowsApart<Fold, T, 3>(job);
  if (job.windows.x_stride == 2) return PoolWindowsApart<Fold, T, 2>(job);
  PoolWindowsApart<Fold, T, 1>(job);
}

template <class Fold, class T>
constexpr microkernels::PoolingMicrokernels kPooling = {PoolWithLanesInTaps<Fold, T>,
                                                        PoolWithLanesInWindows<Fold, T>};

constexpr microkernels::PoolingMicrokernels kPoolings[] = {
    kPooling<FoldSum, float>,  kPooling<FoldSum, double>, kPooling<FoldMax, float>,
    kPooling<FoldMax, double>, kPooling<FoldMax, int8_t>, kPooling<FoldMax, uint8_t>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const PoolingMicrokernels& PoolingFor(PoolFold fold, int32_t element_type,
                                      runtime::InstructionSet instruction_set) {
  using namespace runtime;
  using namespace simd;
  static constexpr const PoolingMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kPoolings);
  static constexpr int32_t kOrder[] = {kFloat32, kFloat64, kInt8, kUint8};
  const int64_t position = std::ranges::find(kOrder, element_type) - kOrder;
  return WidestUpTo(instruction_set, kTable)[position + (fold == PoolFold::kMax ? 2 : 0)];
}

}  // namespace opweave::microkernels
#endif
