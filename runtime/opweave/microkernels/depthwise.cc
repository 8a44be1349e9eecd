#include "opweave/microkernels/depthwise.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/depthwise.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::DepthwiseRow;
using microkernels::DepthwiseSource;

/// With the weights of a kernel's row and one input, so many totals fit in 16 registers.
constexpr int64_t kTilePixels = 7;

/// The tile of outputs from `left`, for one step of channels. `accumulate` adds the taps of one source.
template <class C, class Step, class Accumulate>
HWY_INLINE void DepthwiseTile(const DepthwiseRow& row, int64_t left, int64_t pixels, Step step,
                              const Accumulate& accumulate) {
  using V = Vec<C, HWY_LANES(C)>;
  const V bias = step.Load(static_cast<const C*>(row.bias));
  V totals[kTilePixels] = {bias, bias, bias, bias, bias, bias, bias};
  for (const DepthwiseSource& source : row.sources)
    accumulate(static_cast<const C*>(source.x), static_cast<const C*>(source.weights), totals);
  const Storer<C> storer(row.store, row.y);
  const int64_t y_stride = row.y_stride;
  Unrolled<kTilePixels>([&](int64_t pixel) HWY_ATTR {
    if (pixel < pixels) storer.Store(step, (left + pixel) * y_stride, totals[pixel]);
  });
}

/// Loads each input once for all the taps that use it. The last vector of channels may overlap the one before.
template <class C, int64_t kTaps, int64_t kStride, bool kIsAtEdge>
HWY_INLINE void SlideTile(const DepthwiseRow& row, int64_t left, int64_t pixels) {
  constexpr int64_t kLanes = HWY_LANES(C);
  using V = Vec<C, kLanes>;
  const int64_t first = row.first + left * kStride;
  const int64_t begin = -first;
  const int64_t end = row.width - first;
  const int64_t x_stride = row.x_stride;
  const int64_t weight_stride = row.weight_stride;
  for (int64_t channel = 0; channel < row.channels; channel += kLanes) {
    const WholeStep<kLanes> step{std::min(channel, row.channels - kLanes)};
    DepthwiseTile<C>(row, left, pixels, step, [&](const C* x, const C* weights, V* totals) HWY_ATTR {
      hn::Vec<typename V::D> taps[kTaps];
      Unrolled<kTaps>([&](int64_t tap) HWY_ATTR { taps[tap] = step.Load(weights + tap * weight_stride).raw; });
      int64_t offset = first * x_stride;
      Unrolled<(kTilePixels - 1) * kStride + kTaps>([&](auto place) HWY_ATTR {
        if (!kIsAtEdge || (place >= begin && place < end)) {
          const V input = step.Load(x + offset);
          Unrolled<kTilePixels>([&](auto pixel) HWY_ATTR {
            constexpr int64_t kTap = decltype(place)::value - decltype(pixel)::value * kStride;
            if constexpr (kTap >= 0 && kTap < kTaps)
              totals[pixel] = hn::MulAdd(input.raw, taps[kTap], totals[pixel].raw);
          });
        }
        offset += x_stride;
      });
    });
  }
}

template <class C, int64_t kTaps, int64_t kStride>
HWY_NOINLINE HWY_FLATTEN void SlideRow(const DepthwiseRow& given) {
  // No store can change a copy.
  const DepthwiseRow row = given;
  for (int64_t left = 0; left < row.pixels; left += kTilePixels) {
    const int64_t first = row.first + left * kStride;
    const int64_t pixels = std::min(row.pixels - left, kTilePixels);
    if (first >= 0 && first + (kTilePixels - 1) * kStride + kTaps <= row.width && pixels == kTilePixels) {
      SlideTile<C, kTaps, kStride, false>(row, left, kTilePixels);
    } else {
      SlideTile<C, kTaps, kStride, true>(row, left, pixels);
    }
  }
}

/// For any kernel, stride, dilation and count of channels.
template <class C>
HWY_NOINLINE HWY_FLATTEN void GatherRow(const DepthwiseRow& given) {
  using V = Vec<C, HWY_LANES(C)>;
  const DepthwiseRow row = given;
  for (int64_t left = 0; left < row.pixels; left += kTilePixels) {
    ForEachStep<HWY_LANES(C)>(row.channels, [&](auto step) HWY_ATTR {
      DepthwiseTile<C>(row, left, row.pixels - left, step, [&](const C* x, const C* weights, V* totals) HWY_ATTR {
        for (int64_t tap = 0; tap < row.taps; ++tap) {
          const V weight = step.Load(weights + tap * row.weight_stride);
          const int64_t first = row.first + left * row.stride + tap * row.dilation;
          Unrolled<kTilePixels>([&](int64_t pixel) HWY_ATTR {
            const int64_t place = first + pixel * row.stride;
            if (static_cast<uint64_t>(place) < static_cast<uint64_t>(row.width))
              totals[pixel] = hn::MulAdd(step.Load(x + place * row.x_stride).raw, weight.raw, totals[pixel].raw);
          });
        }
      });
    });
  }
}

template <class C>
void ConvolveDepthwiseRow(const DepthwiseRow& row) {
  if constexpr (std::is_same_v<C, float> && HWY_LANES(C) > 1) {
    if (row.dilation == 1 && row.stride <= 2 && row.channels >= int64_t{HWY_LANES(C)}) {
      if (row.taps == 3) return row.stride == 1 ? SlideRow<C, 3, 1>(row) : SlideRow<C, 3, 2>(row);
      if (row.taps == 5) return row.stride == 1 ? SlideRow<C, 5, 1>(row) : SlideRow<C, 5, 2>(row);
      if (row.taps == 7 && row.stride == 1) return SlideRow<C, 7, 1>(row);
    }
  }
  GatherRow<C>(row);
}

template <class C>
constexpr microkernels::DepthwiseMicrokernel kDepthwiseEntry = ConvolveDepthwiseRow<C>;
template <class C>
constexpr const microkernels::DepthwiseMicrokernel* kDepthwise = &kDepthwiseEntry<C>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

DepthwiseMicrokernel DepthwiseFor(int32_t element_type, InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const DepthwiseMicrokernel* kFloats[] = OPWEAVE_PER_INSTRUCTION_SET(kDepthwise<float>);
  static constexpr const DepthwiseMicrokernel* kDoubles[] = OPWEAVE_PER_INSTRUCTION_SET(kDepthwise<double>);
  return *WidestUpTo(instruction_set, element_type == runtime::kFloat64 ? kDoubles : kFloats);
}

}  // namespace opweave::microkernels
#endif
