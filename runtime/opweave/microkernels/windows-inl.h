// Loads the taps of sliding windows, with a lane for each window.
#if defined(OPWEAVE_MICROKERNELS_WINDOWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_WINDOWS_INL_H
#undef OPWEAVE_MICROKERNELS_WINDOWS_INL_H
#else
#define OPWEAVE_MICROKERNELS_WINDOWS_INL_H
#endif

#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

inline constexpr int64_t kAnyStep = 0;

/// kTaps consecutive taps of N windows, which start kStep elements apart. With kAnyStep, N is 1 or fills at
/// least 16 bytes, and the step may be any.
template <class T, size_t N, int64_t kStep>
struct WindowTaps {
  using D = hn::CappedTag<T, N>;
  static_assert(kStep != kAnyStep || N == 1 || N * sizeof(T) >= 16);
  static constexpr int64_t kTaps = N == 1 ? 1 : kStep == kAnyStep ? int64_t{16 / sizeof(T)} : kStep;

  HWY_INLINE WindowTaps(const T* x, [[maybe_unused]] int64_t step) {
    const D d;
    if constexpr (kTaps == 1) taps[0] = hn::LoadU(d, x);
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kTaps > 1 && kStep == 2) Split(hn::LoadU(d, x), hn::LoadU(d, x + N), taps[0], taps[1]);
    if constexpr (kTaps > 1 && kStep == 3) hn::LoadInterleaved3(d, x, taps[0], taps[1], taps[2]);
    if constexpr (kTaps > 1 && kStep == 4) {
      const WindowTaps<T, N, 2> low(x, 2);
      const WindowTaps<T, N, 2> high(x + 2 * N, 2);
      Split(low.taps[0], high.taps[0], taps[0], taps[2]);
      Split(low.taps[1], high.taps[1], taps[1], taps[3]);
    }
    if constexpr (kTaps > 1 && kStep == kAnyStep) {
      // Each block of 16 bytes holds a square of windows by taps, which interleaving transposes.
      Unrolled<kTaps>([&](int64_t window) OPWEAVE_INLINE_LAMBDA {
        taps[window] = LoadBlocks(d, x + window * step, kTaps * step);
      });
      Unrolled<std::countr_zero(size_t{kTaps})>([&](int64_t) OPWEAVE_INLINE_LAMBDA {
        const WindowTaps before = *this;
        Unrolled<kTaps / 2>([&](int64_t row) OPWEAVE_INLINE_LAMBDA {
          taps[2 * row] = hn::InterleaveLower(d, before.taps[row], before.taps[row + kTaps / 2]);
          taps[2 * row + 1] = hn::InterleaveUpper(d, before.taps[row], before.taps[row + kTaps / 2]);
        });
      });
    }
#endif
  }

  hn::Vec<D> taps[kTaps];

#if HWY_TARGET != HWY_SCALAR
 private:
  HWY_INLINE static void Split(hn::Vec<D> low, hn::Vec<D> high, hn::Vec<D>& even, hn::Vec<D>& odd) {
    even = hn::ConcatEven(D(), high, low);
    odd = hn::ConcatOdd(D(), high, low);
  }

  /// A vector whose blocks of 16 bytes lie `distance` elements apart. Loads do the moves across blocks, which
  /// shuffles are slow at.
  template <class Part>
  HWY_INLINE static hn::Vec<Part> LoadBlocks(Part part, const T* x, [[maybe_unused]] int64_t distance) {
    constexpr int64_t kBlocks = hn::MaxLanes(Part()) / kTaps;
    if constexpr (kBlocks <= 1) {
      return hn::LoadU(part, x);
    } else {
      const hn::Half<Part> half;
      return hn::Combine(part, LoadBlocks(half, x + kBlocks / 2 * distance, distance),
                         LoadBlocks(half, x, distance));
    }
  }
#endif
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
