#include "opweave/microkernels/depthwise.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/depthwise.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"
#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::DepthwiseRow;
using microkernels::DepthwiseSource;

/// This many totals fit in 16 registers, beside the weights of a kernel's row and one input.
constexpr int64_t kTilePixels = 7;
constexpr int64_t kPixelVectors = 4;
constexpr int64_t kAnyTaps = 0;

/// The tile of outputs from `left`, for one step of channels. `accumulate` adds the taps of one source.
template <class C, class X = C, class Step, class Accumulate>
HWY_INLINE void DepthwiseTile(const DepthwiseRow& row, int64_t left, int64_t pixels, Step step,
                              const Accumulate& accumulate) {
  using V = Vec<C, HWY_LANES(C)>;
  const V bias = step.Load(static_cast<const C*>(row.bias));
  V totals[kTilePixels] = {bias, bias, bias, bias, bias, bias, bias};
  for (const DepthwiseSource& source : row.sources)
    accumulate(static_cast<const X*>(source.x), static_cast<const C*>(source.weights), totals);
  const Storer<C> storer(row.store, row.y);
  int64_t offset = left * row.y_stride;
  Unrolled<kTilePixels>([&](int64_t pixel) OPWEAVE_INLINE_LAMBDA {
    if (pixel < pixels) storer.Store(step, offset, totals[pixel]);
    offset = Opaque(offset + row.y_stride);
  });
}

/// A bit for each place under kTaps taps of a tile, from `first` on, that lies on the input.
template <int64_t kTaps, int64_t kStride>
HWY_INLINE uint32_t PlacesInside(const DepthwiseRow& row, int64_t first) {
  static constexpr int64_t kPlaces = (kTilePixels - 1) * kStride + kTaps;
  const auto below = [](int64_t count) { return (1U << std::clamp<int64_t>(count, 0, kPlaces)) - 1; };
  return below(row.width - first) & ~below(-first);
}

/// Adds kTaps taps, the first of which lies on input `first`. It loads each input once for all that use it.
template <int64_t kTaps, int64_t kStride, bool kIsAtEdge, class C, class V>
HWY_INLINE void SlideTaps(const DepthwiseRow& row, const C* x, const C* weights, int64_t first,
                          uint32_t inside, V* totals) {
  constexpr WholeStep<HWY_LANES(C)> kFirst{0};
  hn::Vec<typename V::D> taps[kTaps];
  int64_t offset = 0;
  Unrolled<kTaps>([&](int64_t tap) OPWEAVE_INLINE_LAMBDA {
    taps[tap] = kFirst.Load(weights + offset).raw;
    offset = Opaque(offset + row.weight_stride);
  });
  offset = first * row.x_stride;
  Unrolled<(kTilePixels - 1) * kStride + kTaps>([&](auto place) OPWEAVE_INLINE_LAMBDA {
    if (kIsAtEdge) inside = Opaque(inside);
    if (!kIsAtEdge || HWY_LIKELY((inside >> place & 1U) != 0)) {
      const V input = kFirst.Load(x + offset);
      Unrolled<kTilePixels>([&](auto pixel) OPWEAVE_INLINE_LAMBDA {
        constexpr int64_t kTap = decltype(place)::value - decltype(pixel)::value * kStride;
        if constexpr (kTap >= 0 && kTap < kTaps)
          totals[pixel] = hn::MulAdd(input.raw, taps[kTap], totals[pixel].raw);
      });
    }
    offset = Opaque(offset + row.x_stride);
  });
}

/// With kAnyTaps, it takes them four at a time. The last vector of channels may overlap the one before.
template <class C, int64_t kTaps, int64_t kStride, bool kIsAtEdge>
HWY_INLINE void SlideTile(const DepthwiseRow& row, int64_t left, int64_t pixels) {
  constexpr int64_t kLanes = HWY_LANES(C);
  using V = Vec<C, kLanes>;
  const int64_t first = row.first + left * kStride;
  const uint32_t inside = PlacesInside<kTaps, kStride>(row, first);
  for (int64_t channel = 0; channel < row.channels; channel += kLanes) {
    const WholeStep<kLanes> step{std::min(channel, row.channels - kLanes)};
    DepthwiseTile<C>(
        row, left, pixels, step, [&](const C* x, const C* weights, V* totals) OPWEAVE_INLINE_LAMBDA {
          if constexpr (kTaps != kAnyTaps) {
            SlideTaps<kTaps, kStride, kIsAtEdge>(row, x + step.at, weights + step.at, first, inside, totals);
          } else {
            int64_t tap = 0;
            const auto slide = [&]<int64_t kSome>(
                                   std::integral_constant<int64_t, kSome>) OPWEAVE_INLINE_LAMBDA {
              for (; tap + kSome <= row.taps; tap += kSome) {
                SlideTaps<kSome, kStride, kIsAtEdge>(row, x + step.at,
                                                     weights + step.at + tap * row.weight_stride, first + tap,
                                                     PlacesInside<kSome, kStride>(row, first + tap), totals);
              }
            };
            slide(std::integral_constant<int64_t, 4>());
            slide(std::integral_constant<int64_t, 2>());
            slide(std::integral_constant<int64_t, 1>());
          }
        });
  }
}

template <class C, int64_t kTaps, int64_t kStride>
HWY_NOINLINE HWY_FLATTEN void SlideRow(const DepthwiseRow& given) {
  // A copy, which no store can alias.
  const DepthwiseRow row = given;
  for (int64_t left = 0; left < row.pixels; left += kTilePixels) {
    const int64_t first = row.first + left * kStride;
    const int64_t pixels = std::min(row.pixels - left, kTilePixels);
    if (first >= 0 && first + (kTilePixels - 1) * kStride + row.taps <= row.width && pixels == kTilePixels) {
      SlideTile<C, kTaps, kStride, false>(row, left, kTilePixels);
    } else {
      SlideTile<C, kTaps, kStride, true>(row, left, pixels);
    }
  }
}

template <class C, class X, class Step>
HWY_INLINE auto LoadInput(const DepthwiseRow& row, Step step, const X* x) {
  if constexpr (std::is_same_v<C, X>) {
    return step.Load(x).raw;
  } else {
    return (Cast<C>(Cast<int32_t>(step.Load(x))) - row.byte_zero).raw;
  }
}

template <class C, class X, bool kIsAtEdge>
HWY_INLINE void GatherTile(const DepthwiseRow& row, int64_t left) {
  using V = Vec<C, HWY_LANES(C)>;
  const int64_t next_pixel = row.stride * row.x_stride;
  const auto gather = [&](auto step) OPWEAVE_INLINE_LAMBDA {
    const auto add_taps = [&](const X* x, const C* weights, V* totals) OPWEAVE_INLINE_LAMBDA {
      for (int64_t tap = 0; tap < row.taps; ++tap) {
        const V weight = step.Load(weights + tap * row.weight_stride);
        const int64_t first = row.first + left * row.stride + tap * row.dilation;
        Unrolled<kTilePixels>([&](int64_t pixel) OPWEAVE_INLINE_LAMBDA {
          if (!kIsAtEdge ||
              static_cast<uint64_t>(first + pixel * row.stride) < static_cast<uint64_t>(row.width))
            totals[pixel] =
                hn::MulAdd(LoadInput<C>(row, step, x + (first * row.x_stride + pixel * next_pixel)),
                           weight.raw, totals[pixel].raw);
        });
      }
    };
    DepthwiseTile<C, X>(row, left, kIsAtEdge ? row.pixels - left : kTilePixels, step, add_taps);
  };
  constexpr int64_t kLanes = HWY_LANES(C);
  if (row.channels < kLanes) return gather(PartialStep<kLanes>{0, static_cast<size_t>(row.channels)});
  for (int64_t channel = 0; channel < row.channels; channel += kLanes)
    gather(WholeStep<kLanes>{std::min(channel, row.channels - kLanes)});
}

/// One pixel, with several vectors of channels in flight. The last of them may overlap those before.
template <class C, class X>
HWY_INLINE void GatherPixel(const DepthwiseRow& row, int64_t pixel) {
  constexpr int64_t kLanes = HWY_LANES(C);
  using V = Vec<C, kLanes>;
  const Storer<C> storer(row.store, row.y);
  CoverWithVectors<kPixelVectors * kLanes>(row.channels, [&](int64_t channel) OPWEAVE_INLINE_LAMBDA {
    const auto each_vector = [channel](const auto& visit) OPWEAVE_INLINE_LAMBDA {
      Unrolled<kPixelVectors>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
        visit(index, WholeStep<kLanes>{channel + index * kLanes});
      });
    };
    hn::Vec<typename V::D> totals[kPixelVectors];
    each_vector([&](int64_t index, auto step) OPWEAVE_INLINE_LAMBDA {
      totals[index] = step.Load(static_cast<const C*>(row.bias)).raw;
    });
    for (const DepthwiseSource& source : row.sources) {
      for (int64_t tap = 0; tap < row.taps; ++tap) {
        const int64_t place = row.first + pixel * row.stride + tap * row.dilation;
        if (place < 0 || place >= row.width) continue;
        const X* x = static_cast<const X*>(source.x) + place * row.x_stride;
        const C* weights = static_cast<const C*>(source.weights) + tap * row.weight_stride;
        each_vector([&](int64_t index, auto step) OPWEAVE_INLINE_LAMBDA {
          totals[index] = hn::MulAdd(LoadInput<C>(row, step, x), step.Load(weights).raw, totals[index]);
        });
      }
    }
    each_vector([&](int64_t index, auto step)
                    OPWEAVE_INLINE_LAMBDA { storer.Store(step, pixel * row.y_stride, V(totals[index])); });
  });
}

/// For any kernel, stride, dilation and count of channels.
template <class C, class X = C>
HWY_NOINLINE HWY_FLATTEN void GatherRow(const DepthwiseRow& given) {
  const DepthwiseRow row = given;
  for (int64_t left = 0; left < row.pixels; left += kTilePixels) {
    const int64_t first = row.first + left * row.stride;
    const int64_t last = first + (kTilePixels - 1) * row.stride + (row.taps - 1) * row.dilation;
    const int64_t right = std::min(left + kTilePixels, row.pixels);
    if (first >= 0 && last < row.width && right - left == kTilePixels) {
      GatherTile<C, X, false>(row, left);
    } else if (right - left <= 3 && row.channels >= kPixelVectors * int64_t{HWY_LANES(C)}) {
      for (int64_t pixel = left; pixel < right; ++pixel) GatherPixel<C, X>(row, pixel);
    } else {
      GatherTile<C, X, true>(row, left);
    }
  }
}

template <class C>
void ConvolveDepthwiseRow(const DepthwiseRow& row) {
  if constexpr (std::is_same_v<C, float>) {
    if (row.byte_type == runtime::kUint8) return GatherRow<C, uint8_t>(row);
    if (row.byte_type == runtime::kInt8) return GatherRow<C, int8_t>(row);
  }
  if constexpr (std::is_same_v<C, float> && HWY_LANES(C) > 1) {
    if (row.dilation == 1 && row.stride <= 2 && row.channels >= int64_t{HWY_LANES(C)}) {
      if (row.taps == 3) return row.stride == 1 ? SlideRow<C, 3, 1>(row) : SlideRow<C, 3, 2>(row);
      if (row.taps == 5) return row.stride == 1 ? SlideRow<C, 5, 1>(row) : SlideRow<C, 5, 2>(row);
      if (row.taps == 7 && row.stride == 1) return SlideRow<C, 7, 1>(row);
      if (row.taps >= 4 && row.pixels > 2)
        return row.stride == 1 ? SlideRow<C, kAnyTaps, 1>(row) : SlideRow<C, kAnyTaps, 2>(row);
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
