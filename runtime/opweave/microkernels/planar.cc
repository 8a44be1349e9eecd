#include "opweave/microkernels/planar.h"

#include <algorithm>
#include <array>

#include "opweave/base/shape.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/planar.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/planar_lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::PlanarProduct;
using microkernels::PlanarTap;

template <class C>
struct PlanarTile {
  static constexpr bool kIsTuned = std::is_same_v<C, float> && HWY_LANES(C) > 1;
  static constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
  static constexpr int64_t kOutputs = kIsTuned ? 6 : 4;

  /// Eight totals or more keep the multipliers busy.
  static constexpr int64_t VectorsFor(int64_t outputs) {
    if (!kIsTuned) return 2;
    return outputs == 1 ? 8 : (kHas32Registers ? 4 : std::min<int64_t>(12 / outputs, 4));
  }

  /// The height for the outputs that tiles of this one leave over.
  static constexpr int64_t Below(int64_t outputs) { return kIsTuned ? std::min<int64_t>(outputs - 1, 4) : 1; }
};

/// `tiles` tiles from pixel `left` on. The last vector of all overlaps the one before, in the same tile.
/// kIndex runs over the vectors of a tile, output by output.
template <class C, int64_t kVectors, size_t... kIndex>
HWY_INLINE void MultiplyTilesOf(const PlanarProduct& product, int64_t top, int64_t left, int64_t tiles,
                                std::index_sequence<kIndex...> /*indices*/) {
  constexpr int64_t kLanes = HWY_LANES(C);
  using V = Vec<C, kLanes>;
  const C* const weights = static_cast<const C*>(product.weights) + top;
  for (; tiles > 0; --tiles, left += kVectors * kLanes) {
    const int64_t last = std::min((kVectors - 1) * kLanes, product.pixels - kLanes - left);
    const auto step_of = [last](int64_t index) OPWEAVE_INLINE_LAMBDA {
      return WholeStep<kLanes>{index % kVectors + 1 < kVectors ? index % kVectors * kLanes : last};
    };
    // Calls visit(index, offset in y of the vector's output).
    const auto each_total = [&](const auto& visit) OPWEAVE_INLINE_LAMBDA {
      const int64_t y_stride = product.y_stride;
      int64_t offset = (top - 1) * y_stride + left;
      (visit(kIndex, offset = kIndex % kVectors == 0 ? Opaque(offset + y_stride) : offset), ...);
    };
    V totals[] = {(static_cast<void>(kIndex), V(0))...};
    if (product.accumulate) {
      each_total([&](int64_t index, int64_t offset) OPWEAVE_INLINE_LAMBDA {
        totals[index] = step_of(index).Load(static_cast<const C*>(product.y) + offset);
      });
    } else if (const auto* bias = static_cast<const C*>(product.bias)) {
      ((totals[kIndex] = V(bias[top + kIndex / kVectors])), ...);
    }
    const C* const inputs = static_cast<const C*>(product.x) + left;
    const auto add = [&](const C* x, const C* w) OPWEAVE_INLINE_LAMBDA {
      ((totals[kIndex] = hn::MulAdd(V(w[int64_t{kIndex} / kVectors]).raw, step_of(kIndex).Load(x).raw,
                                    totals[kIndex].raw)),
       ...);
    };
    if (product.channels == 1) {
      for (const PlanarTap& tap : product.taps)
        add(inputs + tap.offset, weights + tap.weight_row * product.weight_stride);
    } else {
      for (const PlanarTap& tap : product.taps) {
        const C* x = inputs + tap.offset;
        const C* w = weights + tap.weight_row * product.weight_stride;
        for (int64_t rest = product.channels; rest > 0;
             --rest, x += product.x_stride, w += product.weight_stride)
          add(x, w);
      }
    }
    if constexpr (std::is_same_v<C, float>) {
      if (const int32_t* offsets = product.integer_offsets) {
        each_total(
            [&, y = static_cast<int32_t*>(product.y)](int64_t index, int64_t offset) OPWEAVE_INLINE_LAMBDA {
              step_of(index).Store(ExactInteger(totals[index]) + offsets[top + index / kVectors], y + offset);
            });
        continue;
      }
    }
    const Storer<C> storer(product.store, product.y);
    each_total([&](int64_t index, int64_t offset)
                   OPWEAVE_INLINE_LAMBDA { storer.Store(step_of(index), offset, totals[index]); });
  }
}

template <class C, int64_t kOutputs, int64_t kVectors>
HWY_NOINLINE HWY_FLATTEN void MultiplyTiles(const PlanarProduct& product, int64_t top, int64_t left,
                                            int64_t tiles) {
  MultiplyTilesOf<C, kVectors>(product, top, left, tiles, std::make_index_sequence<kOutputs * kVectors>());
}

template <class C, int64_t kOutputs, int64_t kVectors>
HWY_INLINE void MultiplyNarrowTile(const PlanarProduct& product, int64_t top, int64_t first,
                                   int64_t vectors) {
  if (vectors == kVectors) return MultiplyTiles<C, kOutputs, kVectors>(product, top, first * HWY_LANES(C), 1);
  if constexpr (kVectors > 1) MultiplyNarrowTile<C, kOutputs, kVectors - 1>(product, top, first, vectors);
}

template <class C, int64_t kOutputs = PlanarTile<C>::kOutputs>
void MultiplyFrom(const PlanarProduct& product, int64_t top) {
  constexpr int64_t kVectors = PlanarTile<C>::VectorsFor(kOutputs);
  const int64_t vectors = runtime::DivideUp(product.pixels, HWY_LANES(C));
  // A vector that is left over would overlap another tile, so it takes a neighbour from that one.
  const int64_t borrowed = vectors > 1 && vectors % kVectors == 1 ? 1 : 0;
  const int64_t whole = vectors / kVectors - borrowed;
  const int64_t rest = vectors % kVectors + borrowed;
  // Two tiles of 4 outputs keep more multiply-adds in flight than one of 6 and one of 2.
  const int64_t end = product.outputs - (kOutputs == 6 && product.outputs % kOutputs == 2 ? kOutputs : 0);
  for (; top + kOutputs <= end; top += kOutputs) {
    if (whole > 0) MultiplyTiles<C, kOutputs, kVectors>(product, top, 0, whole);
    if (borrowed > 0) MultiplyNarrowTile<C, kOutputs, kVectors>(product, top, whole * kVectors, kVectors - 1);
    MultiplyNarrowTile<C, kOutputs, kVectors>(product, top, vectors - rest, rest);
  }
  if constexpr (kOutputs > 1) {
    if (top < product.outputs) MultiplyFrom<C, PlanarTile<C>::Below(kOutputs)>(product, top);
  }
}

/// With so few products, starting a tile would cost as much as its work. An output at a time keeps its
/// weights in registers.
template <int64_t kProducts>
HWY_NOINLINE HWY_FLATTEN void MultiplyShallow(const PlanarProduct& product) {
  constexpr int64_t kLanes = HWY_LANES(float);
  using V = Vec<float, kLanes>;
  const float* x[kProducts] = {};
  const float* w[kProducts] = {};
  int64_t listed = 0;
  for (const PlanarTap& tap : product.taps) {
    for (int64_t channel = 0; channel < product.channels && listed < kProducts; ++channel, ++listed) {
      x[listed] = static_cast<const float*>(product.x) + tap.offset + channel * product.x_stride;
      w[listed] =
          static_cast<const float*>(product.weights) + (tap.weight_row + channel) * product.weight_stride;
    }
  }
  const int64_t pixels = product.pixels;
  const Storer<float> storer(product.store, product.y);
  for (int64_t output = 0; output < product.outputs; ++output) {
    const V bias(static_cast<const float*>(product.bias)[output]);
    hn::Vec<typename V::D> weights[kProducts];
    Unrolled<kProducts>([&](int64_t index)
                            OPWEAVE_INLINE_LAMBDA { weights[index] = V(w[index][output]).raw; });
    const auto each_total = [&](const auto& store) OPWEAVE_INLINE_LAMBDA {
      const auto at = [&](int64_t left) OPWEAVE_INLINE_LAMBDA {
        const WholeStep<kLanes> step{left};
        V total = bias;
        Unrolled<kProducts>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
          total = hn::MulAdd(weights[index], step.Load(x[index]).raw, total.raw);
        });
        store(step, total);
      };
#pragma GCC unroll 4
      for (int64_t left = 0; left < pixels - kLanes; left += kLanes) at(left);
      at(pixels - kLanes);
    };
    const int64_t offset = output * product.y_stride;
    if (product.integer_offsets == nullptr) {
      each_total([&](auto step, V total) OPWEAVE_INLINE_LAMBDA { storer.Store(step, offset, total); });
      continue;
    }
    const Vec<int32_t, kLanes> added(product.integer_offsets[output]);
    int32_t* const y = static_cast<int32_t*>(product.y) + offset;
    each_total([&](auto step, V total) OPWEAVE_INLINE_LAMBDA { step.Store(ExactInteger(total) + added, y); });
  }
}

template <class C>
void Multiply(const PlanarProduct& product) {
  if constexpr (PlanarTile<C>::kIsTuned) {
    static constexpr std::array kShallow = {MultiplyShallow<1>, MultiplyShallow<2>, MultiplyShallow<3>,
                                            MultiplyShallow<4>};
    const size_t products = product.taps.size() * product.channels;
    if (products > 0 && products <= kShallow.size() && !product.accumulate && product.bias != nullptr)
      return kShallow[products - 1](product);
  }
  MultiplyFrom<C>(product, 0);
}

template <class C>
constexpr microkernels::PlanarMicrokernels kPlanar = {HWY_LANES(C), PlanarTile<C>::kOutputs, Multiply<C>,
                                                      CopyLines<C>, CopyPatches<C>,          StoreLines<C>};

constexpr microkernels::PlanarMicrokernels kPlanars[] = {kPlanar<float>, kPlanar<double>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const PlanarMicrokernels& PlanarFor(int32_t element_type, runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const PlanarMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kPlanars);
  return WidestUpTo(instruction_set, kTable)[element_type == runtime::kFloat64 ? 1 : 0];
}

}  // namespace opweave::microkernels
#endif
