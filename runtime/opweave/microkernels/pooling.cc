#include "opweave/microkernels/pooling.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/pooling.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"
#include "opweave/microkernels/windows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::PoolWindows;

template <class Fold>
constexpr bool kDivides = std::is_same_v<Fold, FoldSum>;

template <class T>
constexpr size_t kPoolLanes = std::min<size_t>(HWY_LANES(T), 32);

template <size_t N, class T>
HWY_INLINE Vec<T, N> LoadTap(const T* x) {
  return WholeStep<N>{0}.Load(x);
}

/// Calls store(index, fold) for four vectors that lie `distance` apart. One alone would wait for each step.
template <class Fold, size_t N, class T, class Store>
HWY_INLINE void FoldFour(const T* x, int64_t distance, int64_t taps, int64_t tap_stride, const Store& store) {
  const Fold fold;
  Vec<T, N> totals[] = {LoadTap<N>(x), LoadTap<N>(x + distance), LoadTap<N>(x + 2 * distance),
                        LoadTap<N>(x + 3 * distance)};
  for (int64_t left = taps; left > 1; --left) {
    x += tap_stride;
    Unrolled<4>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
      totals[index] = fold(totals[index], LoadTap<N>(x + index * distance));
    });
  }
  Unrolled<4>([&](int64_t index) OPWEAVE_INLINE_LAMBDA { store(index, totals[index]); });
}

/// Calls store(step, fold) for `length` results, at least N. The last vector overlaps the one before it.
template <class Fold, size_t N, class T, class Store>
HWY_INLINE void FoldTaps(const T* x, int64_t taps, int64_t tap_stride, int64_t length, const Store& store) {
  constexpr int64_t kLanes = N;
  const Fold fold;
  int64_t at = 0;
  for (; N == kPoolLanes<T> && at + 4 * kLanes <= length; at += 4 * kLanes) {
    FoldFour<Fold, N>(x + at, kLanes, taps, tap_stride,
                      [&](int64_t vector, Vec<T, N> total)
                          OPWEAVE_INLINE_LAMBDA { store(WholeStep<N>{at + vector * kLanes}, total); });
  }
  for (; at < length; at += kLanes) {
    at = std::min(at, length - kLanes);
    const T* tap = x + at;
    auto total = LoadTap<N>(tap);
    for (int64_t left = taps; left > 1; --left) total = fold(total, LoadTap<N>(tap += tap_stride));
    store(WholeStep<N>{at}, total);
  }
}

/// The same for `length` windows that start `step` elements apart. Consecutive taps share their loads.
template <class Fold, size_t N, int64_t kStep, class T, class Store>
HWY_INLINE void FoldWindows(const T* x, int64_t step, int64_t taps, int64_t tap_stride, int64_t length,
                            const Store& store) {
  using Taps = WindowTaps<T, N, kStep>;
  const Fold fold;
  const int64_t at_once = tap_stride == 1 ? Taps::kTaps : 1;
  CoverWithVectors<N>(length, [&](int64_t at) OPWEAVE_INLINE_LAMBDA {
    const T* tap = x + at * step;
    Taps loaded(tap, step);
    Vec<T, N> total = loaded.taps[0];
    for (int64_t left = taps;;) {
      Unrolled<Taps::kTaps>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
        if (index > 0 && index < std::min(left, at_once)) total = fold(total, Vec<T, N>(loaded.taps[index]));
      });
      left -= at_once;
      if (left <= 0) break;
      loaded = Taps(tap += at_once * tap_stride, step);
      total = fold(total, Vec<T, N>(loaded.taps[0]));
    }
    store(WholeStep<N>{at}, total);
  });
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
      T* const y = reinterpret_cast<T*>(job.y) + line * job.lines.y_stride;
      const auto count_of = [&](int64_t window) {
        return divides ? line_counts[line] * window_counts[window] : T{1};
      };
      const auto store = [&](int64_t window, WholeStep<N> step, Vec<T, N> total) OPWEAVE_INLINE_LAMBDA {
        if constexpr (kDivides<Fold>) {
          if (divides) total = total / count_of(window);
        }
        step.Store(total, y + window * job.windows.y_stride);
      };
      int64_t window = 0;
      for (; job.taps > 0 && job.length < int64_t{4 * N} && window + 4 <= job.windows.count; window += 4) {
        CoverWithVectors<N>(job.length, [&](int64_t at) OPWEAVE_INLINE_LAMBDA {
          FoldFour<Fold, N>(x + window * job.windows.x_stride + at, job.windows.x_stride, job.taps,
                            job.tap_stride, [&](int64_t index, Vec<T, N> total) OPWEAVE_INLINE_LAMBDA {
                              store(window + index, WholeStep<N>{at}, total);
                            });
        });
      }
      for (; window < job.windows.count; ++window) {
        if (job.taps == 0) {
          std::fill_n(y + window * job.windows.y_stride, job.length,
                      kDivides<Fold> ? -T{0} / count_of(window) : scalar::Cast<T>(Fold::kIdentity));
          continue;
        }
        FoldTaps<Fold, N>(x + window * job.windows.x_stride, job.taps, job.tap_stride, job.length,
                          [&](WholeStep<N> step, Vec<T, N> total)
                              OPWEAVE_INLINE_LAMBDA { store(window, step, total); });
      }
    }
  });
}

template <class Fold, class T, int64_t kStep>
HWY_NOINLINE void PoolWindowsApart(const PoolWindows& given) {
  const PoolWindows job = given;
  const auto* line_counts = reinterpret_cast<const T*>(job.line_counts);
  const auto* window_counts = reinterpret_cast<const T*>(job.window_counts);
  WithWidestStep<kPoolLanes<T>>(job.windows.count, [&]<size_t kWidest>(WholeStep<kWidest>) HWY_ATTR {
    constexpr size_t N = kStep == kAnyStep && kWidest * sizeof(T) < 16 ? 1 : kWidest;
    for (int64_t line = 0; line < job.lines.count; ++line) {
      const T* x = reinterpret_cast<const T*>(job.x) + line * job.lines.x_stride;
      T* y = reinterpret_cast<T*>(job.y) + line * job.lines.y_stride;
      const auto store = [&](WholeStep<N> step, Vec<T, N> total) OPWEAVE_INLINE_LAMBDA {
        if constexpr (kDivides<Fold>) {
          if (line_counts != nullptr) total = total / (step.Load(window_counts) * line_counts[line]);
        }
        step.Store(total, y);
      };
      if constexpr (kStep == 1) {
        FoldTaps<Fold, N>(x, job.taps, job.tap_stride, job.windows.count, store);
      } else {
        FoldWindows<Fold, N, kStep>(x, kStep != kAnyStep ? kStep : job.windows.x_stride, job.taps,
                                    job.tap_stride, job.windows.count, store);
      }
    }
  });
}

template <class Fold, class T>
void PoolWithLanesInWindows(const PoolWindows& job) {
  if (job.windows.x_stride > 4) return PoolWindowsApart<Fold, T, kAnyStep>(job);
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
