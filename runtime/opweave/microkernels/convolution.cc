#include "opweave/microkernels/convolution.h"

#include <utility>

#include "opweave/base/shape.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/convolution.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::ConvolutionStrip;

/// Each row of a tile takes a register for its pointer, which limits the height. The width divides the usual
/// counts of channels.
template <class C>
struct ConvolutionTile {
  static constexpr bool kIsTuned = std::is_same_v<C, float> && HWY_LANES(C) > 1;
  static constexpr int64_t kLanes = HWY_LANES(C);
  static constexpr int64_t kRows = kIsTuned ? 6 : 4;
  static constexpr int64_t kVectors = kIsTuned && (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON) ? 4 : 2;
  static constexpr int64_t kRowStrips = 8 / kVectors;
};

struct Prefetch {
  uintptr_t at;
  int64_t step;
};

/// `tiles` tiles from row `top` downward. kIndex runs over the vectors of a tile, row by row.
template <class C, int64_t kRows, int64_t kVectors, size_t... kIndex>
HWY_INLINE void ConvolveTilesOf(const ConvolutionStrip& strip, int64_t top, int64_t tiles, Prefetch& ahead,
                                std::index_sequence<kIndex...> /*indices*/) {
  constexpr int64_t kLanes = ConvolutionTile<C>::kLanes;
  using V = Vec<C, kLanes>;
  const auto last_lanes = static_cast<size_t>(strip.columns - (kVectors - 1) * kLanes);
  const auto each_vector = [last_lanes](int64_t vector, const auto& visit) OPWEAVE_INLINE_LAMBDA {
    if (vector + 1 < kVectors || last_lanes == kLanes) return visit(WholeStep<kLanes>{vector * kLanes});
    return visit(PartialStep<kLanes>{vector * kLanes, last_lanes});
  };
  const int64_t depth = strip.depth;
  const int64_t b_step = strip.b_stride != 0 ? strip.b_stride : kVectors * kLanes;
  const int64_t next_step = ahead.step;
  uintptr_t next = ahead.at;
  for (; tiles > 0; --tiles, top += kRows) {
    int64_t offsets[kRows];
    Unrolled<kRows>([&](int64_t row) OPWEAVE_INLINE_LAMBDA {
      offsets[row] = (strip.c_rows != nullptr ? strip.c_rows[top + row] : top + row) * strip.c_stride;
    });
    const auto* c = static_cast<const C*>(strip.c);
    V totals[] = {(static_cast<void>(kIndex), V(0))...};
    if (strip.accumulate) {
      ((totals[kIndex] = each_vector(
            kIndex % kVectors,
            [&](auto step) OPWEAVE_INLINE_LAMBDA { return step.Load(c + offsets[kIndex / kVectors]); })),
       ...);
    } else {
      (__builtin_prefetch(c + offsets[kIndex / kVectors] + kIndex % kVectors * kLanes, 1), ...);
      if (const auto* bias = static_cast<const C*>(strip.bias))
        ((totals[kIndex] = WholeStep<kLanes>{kIndex % kVectors * kLanes}.Load(bias)), ...);
    }
    if (const auto* residual = static_cast<const C*>(strip.store.residual))
      (__builtin_prefetch(residual + offsets[kIndex / kVectors] + kIndex % kVectors * kLanes), ...);
    for (int64_t segment = 0; segment < strip.segments; ++segment) {
      const C* a[kRows];
      const auto* b = static_cast<const C*>(strip.b);
      if (strip.a_table != nullptr) {
        const void* const* starts = strip.a_table + segment * strip.rows + top;
        Unrolled<kRows>([&](int64_t row) OPWEAVE_INLINE_LAMBDA {
          a[row] = static_cast<const C*>(starts[row]) + strip.a_offset;
        });
        b += strip.b_offsets[segment];
      } else {
        Unrolled<kRows>([&](int64_t row) OPWEAVE_INLINE_LAMBDA {
          a[row] = static_cast<const C*>(strip.a) + (top + row) * strip.a_stride;
        });
      }
      for (int64_t at = 0; at != depth; ++at, b += b_step, next += next_step) {
        __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);  // NOLINT(performance-no-int-to-ptr)
        ((totals[kIndex] =
              hn::MulAdd(V(a[kIndex / kVectors][at]).raw,
                         WholeStep<kLanes>{kIndex % kVectors * kLanes}.Load(b).raw, totals[kIndex].raw)),
         ...);
      }
    }
    const Storer<C> storer(strip.store, strip.c);
    (each_vector(kIndex % kVectors,
                 [&](auto step) OPWEAVE_INLINE_LAMBDA {
                   storer.Store(step, offsets[kIndex / kVectors], totals[kIndex]);
                 }),
     ...);
  }
  ahead.at = next;
}

template <class C, int64_t kRows, int64_t kVectors>
HWY_NOINLINE HWY_FLATTEN void ConvolveTiles(const ConvolutionStrip& strip, int64_t top, int64_t tiles,
                                            Prefetch& ahead) {
  ConvolveTilesOf<C, kRows, kVectors>(strip, top, tiles, ahead, std::make_index_sequence<kRows * kVectors>());
}

template <class C, int64_t kRows, int64_t kVectors>
HWY_INLINE void ConvolveFrom(const ConvolutionStrip& strip, int64_t top, Prefetch& ahead) {
  if constexpr (kVectors > 1 && kRows == ConvolutionTile<C>::kRows) {
    if (strip.columns <= (kVectors - 1) * ConvolutionTile<C>::kLanes)
      return ConvolveFrom<C, kRows, kVectors - 1>(strip, top, ahead);
  }
  const int64_t rows = strip.rows - top;
  int64_t tiles = rows / kRows;
  // The last rows are shared out evenly, since a low tile keeps few multiply-adds in flight.
  if (tiles > 0 && rows % kRows != 0 && rows % kRows + 1 < kRows) --tiles;
  if (tiles > 0) ConvolveTiles<C, kRows, kVectors>(strip, top, tiles, ahead);
  if constexpr (kRows > 1) {
    if (tiles * kRows < rows) ConvolveFrom<C, kRows - 1, kVectors>(strip, top + tiles * kRows, ahead);
  }
}

template <class C>
void ConvolveStrip(const ConvolutionStrip& strip) {
  using Shape = ConvolutionTile<C>;
  const int64_t steps = runtime::DivideUp(strip.rows, Shape::kRows) * strip.segments * strip.depth;
  Prefetch ahead{reinterpret_cast<uintptr_t>(strip.b), 0};
  if (strip.next_bytes > 0 && steps > 0)
    ahead = {reinterpret_cast<uintptr_t>(strip.next),
             std::min<int64_t>(runtime::DivideUp(strip.next_bytes, steps), 64)};
  ConvolveFrom<C, Shape::kRows, Shape::kVectors>(strip, 0, ahead);
}

template <class C>
HWY_FLATTEN void ConvolveRow(const ConvolutionStrip& strip, int64_t distance) {
  using Shape = ConvolutionTile<C>;
  using V = Vec<C, Shape::kLanes>;
  constexpr int64_t kTotals = Shape::kRowStrips * Shape::kVectors;
  const auto load = [distance](const C* row, int64_t index) OPWEAVE_INLINE_LAMBDA {
    return WholeStep<Shape::kLanes>{index % Shape::kVectors * Shape::kLanes}
        .Load(row + index / Shape::kVectors * distance)
        .raw;
  };
  hn::Vec<typename V::D> totals[kTotals];
  Unrolled<kTotals>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
    totals[index] = load(static_cast<const C*>(strip.bias), index);
  });
  const auto* b = static_cast<const C*>(strip.b);
  for (int64_t at = 0; at < strip.depth; ++at, b += Shape::kVectors * Shape::kLanes) {
    const V input(static_cast<const C*>(strip.a)[at]);
    Unrolled<kTotals>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
      totals[index] = hn::MulAdd(input.raw, load(b, index), totals[index]);
    });
  }
  const Storer<C> storer(strip.store, strip.c);
  Unrolled<kTotals>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
    storer.Store(WholeStep<Shape::kLanes>{index * Shape::kLanes}, 0, V(totals[index]));
  });
}

template <class C, class Shape = ConvolutionTile<C>>
constexpr microkernels::ConvolutionMicrokernel kConvolutionDescriptor = {
    Shape::kLanes,    Shape::kRows,   (Shape::kVectors * Shape::kLanes),
    ConvolveStrip<C>, ConvolveRow<C>, Shape::kRowStrips};

template <class C>
constexpr const microkernels::ConvolutionMicrokernel* kConvolution = &kConvolutionDescriptor<C>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

const ConvolutionMicrokernel& ConvolutionFor(int32_t element_type, InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const ConvolutionMicrokernel* kFloats[] = OPWEAVE_PER_INSTRUCTION_SET(kConvolution<float>);
  static constexpr const ConvolutionMicrokernel* kDoubles[] =
      OPWEAVE_PER_INSTRUCTION_SET(kConvolution<double>);
  return *WidestUpTo(instruction_set, element_type == runtime::kFloat64 ? kDoubles : kFloats);
}

}  // namespace opweave::microkernels
#endif
