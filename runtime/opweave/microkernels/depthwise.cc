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
  int64_t offset = left * row.y_stride;
  Unrolled<kTilePixels>([&](int64_t pixel) OPWEAVE_INLINE_LAMBDA {
    if (pixel < pixels) storer.Store(step, offset, totals[pixel]);
    offset = Opaque(offset + row.y_stride);
  });
}

/// Loads each input once for all the taps that use it. The last vector of channels may overlap the one
/// before.
template <class C, int64_t kTaps, int64_t kStride, bool kIsAtEdge>
HWY_INLINE void SlideTile(const DepthwiseRow& row, int64_t left, int64_t pixels) {
  constexpr int64_t kLanes = HWY_LANES(C);
  static constexpr int64_t kPlaces = (kTilePixels - 1) * kStride + kTaps;
  using V = Vec<C, kLanes>;
  const int64_t first = row.first + left * kStride;
  // A bit for each place that lies on the input.
  const auto below = [](int64_t count) { return (1U << std::clamp<int64_t>(count, 0, kPlaces)) - 1; };
  const uint32_t inside = below(row.width - first) & ~below(-first);
  const int64_t x_stride = row.x_stride;
  const int64_t weight_stride = row.weight_stride;
  for (int64_t channel = 0; channel < row.channels; channel += kLanes) {
    const WholeStep<kLanes> step{std::min(channel, row.channels - kLanes)};
    DepthwiseTile<C>(
        row, left, pixels, step, [&](const C* x, const C* weights, V* totals) OPWEAVE_INLINE_LAMBDA {
          constexpr WholeStep<kLanes> kFirst{0};
          hn::Vec<typename V::D> taps[kTaps];
          x += step.at;
          weights += step.at;
          int64_t offset = 0;
          Unrolled<kTaps>([&](int64_t tap) OPWEAVE_INLINE_LAMBDA {
            taps[tap] = kFirst.Load(weights + offset).raw;
            offset = Opaque(offset + weight_stride);
          });
          offset = first * x_stride;
          uint32_t places = inside;
          Unrolled<kPlaces>([&](auto place) OPWEAVE_INLINE_LAMBDA {
            if (kIsAtEdge) places = Opaque(places);
            if (!kIsAtEdge || HWY_LIKELY((places >> place & 1U) != 0)) {
              const V input = kFirst.Load(x + offset);
              Unrolled<kTilePixels>([&](auto pixel) OPWEAVE_INLINE_LAMBDA {
                constexpr int64_t kTap = decltype(place)::value - decltype(pixel)::value * kStride;
                if constexpr (kTap >= 0 && kTap < kTaps)
                  totals[pixel] = hn::MulAdd(input.raw, taps[kTap], totals[pixel].raw);
              });
            }
            offset = Opaque(offset + x_stride);
          });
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
    if (first >= 0 && first + (kTilePixels - 1) * kStride + kTaps <= row.width && pixels == kTilePixels) {
      SlideTile<C, kTaps, kStride, false>(row, left, kTilePixels);
    } else {
      SlideTile<C, kTaps, kStride, true>(row, left, pixels);
    }
  }
}

template <class C, bool kIsAtEdge>
HWY_INLINE void GatherTile(const DepthwiseRow& row, int64_t left) {
  using V = Vec<C, HWY_LANES(C)>;
  const int64_t next_pixel = row.stride * row.x_stride;
  ForEachStep<HWY_LANES(C)>(row.channels, [&](auto step) OPWEAVE_INLINE_LAMBDA {
    const auto add_taps = [&](const C* x, const C* weights, V* totals) OPWEAVE_INLINE_LAMBDA {
      for (int64_t tap = 0; tap < row.taps; ++tap) {
        const V weight = step.Load(weights + tap * row.weight_stride);
        const int64_t first = row.first + left * row.stride + tap * row.dilation;
        Unrolled<kTilePixels>([&](int64_t pixel) OPWEAVE_INLINE_LAMBDA {
          if (!kIsAtEdge || static_cast<uint64_t>(first + pixel * row.stride) < static_cast<uint64_t>(row.width))
            totals[pixel] = hn::MulAdd(step.Load(x + (first * row.x_stride + pixel * next_pixel)).raw, weight.raw,
                                       totals[pixel].raw);
        });
      }
    };
    DepthwiseTile<C>(row, left, kIsAtEdge ? row.pixels - left : kTilePixels, step, add_taps);
  });
}

/// One pixel, with several vectors of channels in flight. The last of them may overlap those before.
template <class C>
HWY_INLINE void GatherPixel(const DepthwiseRow& row, int64_t pixel) {
  constexpr int64_t kLanes = HWY_LANES(C);
  using V = Vec<C, kLanes>;
  const Storer<C> storer(row.store, row.y);
  CoverWithVectors<kPixelVectors * kLanes>(row.channels, [&](int64_t channel) OPWEAVE_INLINE_LAMBDA {
    const auto each_vector = [channel](const auto& visit) OPWEAVE_INLINE_LAMBDA {
      Unrolled<kPixelVectors>([&](int64_t index) OPWEAVE_INLINE_LAMBDA { visit(index, WholeStep<kLanes>{channel + index * kLanes}); });
    };
    hn::Vec<typename V::D> totals[kPixelVectors];
    each_vector([&](int64_t index, auto step) OPWEAVE_INLINE_LAMBDA { totals[index] = step.Load(static_cast<const C*>(row.bias)).raw; });
    for (const DepthwiseSource& source : row.sources) {
      for (int64_t tap = 0; tap < row.taps; ++tap) {
        const int64_t place = row.first + pixel * row.stride + tap * row.dilation;
        if (place < 0 || place >= row.width) continue;
        const C* x = static_cast<const C*>(source.x) + place * row.x_stride;
        const C* weights = static_cast<const C*>(source.weights) + tap * row.weight_stride;
        each_vector([&](int64_t index, auto step) OPWEAVE_INLINE_LAMBDA {
          totals[index] = hn::MulAdd(step.Load(x).raw, step.Load(weights).raw, totals[index]);
        });
      }
    }
    each_vector([&](int64_t index, auto step) OPWEAVE_INLINE_LAMBDA { storer.Store(step, pixel * row.y_stride, V(totals[index])); });
  });
}

/// For any kernel, stride, dilation and count of channels.
template <class C>
HWY_NOINLINE HWY_FLATTEN void GatherRow(const DepthwiseRow& given) {
  const DepthwiseRow row = given;
  for (int64_t left = 0; left < row.pixels; left += kTilePixels) {
    const int64_t first = row.first + left * row.stride;
    const int64_t last = first + (kTilePixels - 1) * row.stride + (row.taps - 1) * row.dilation;
    const int64_t right = std::min(left + kTilePixels, row.pixels);
    if (first >= 0 && last < row.width && right - left == kTilePixels) {
      GatherTile<C, false>(row, left);
    } else if (row.channels >= kPixelVectors * int64_t{HWY_LANES(C)}) {
      for (int64_t pixel = left; pixel < right; ++pixel) GatherPixel<C>(row, pixel);
    } else {
      GatherTile<C, true>(row, left);
    }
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
