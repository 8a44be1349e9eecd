// Scatters slices into a tensor of zeros, in index order, accumulating in float32.
#if defined(OPWEAVE_SIMD_TEMPLATES_SCATTER_INTO_ZEROS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_SCATTER_INTO_ZEROS_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_SCATTER_INTO_ZEROS_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_SCATTER_INTO_ZEROS_INL_H
#endif

#include <algorithm>
#include <array>

#include "opweave/simd/templates/runs-inl.h"
#include "opweave/templates/scatter_order.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

using runtime::Reduction;

/// The output is made one block at a time, in accumulators that stay in the first-level cache.
inline constexpr int64_t kScatterBlock = 4096;

template <Reduction kReduction, class V>
HWY_INLINE V Reduce(V total, V update) {
  if constexpr (kReduction == Reduction::kAdd) return total + update;
  if constexpr (kReduction == Reduction::kMul) return total * update;
  return kReduction == Reduction::kMin ? Min(total, update) : Max(total, update);
}

/// Computes columns `left` to `left + width` of some slices; they are consecutive in memory.
template <Reduction kReduction, class T>
void ScatterBlock(const runtime::TemplateCall& call, std::span<const runtime::ScatterOrder::Update> updates,
                  int64_t slice_length, int64_t first_slice, int64_t slices, int64_t left, int64_t width) {
  const T* source = static_cast<const T*>(call.inputs[2].data) + left;
  T* output = static_cast<T*>(call.output.data) + first_slice * slice_length + left;
  if constexpr (kReduction == Reduction::kNone) {
    auto* words = reinterpret_cast<Word<T>*>(output);
    FillRun<Word<T>>(words, slices * width, 0, false);
    for (const auto& update : updates) {
      CopyRun(reinterpret_cast<const Word<T>*>(source + update.source * slice_length),
              words + (update.target - first_slice) * width, width, false);
    }
    return;
  }
  alignas(64) float totals[kScatterBlock];
  FillRun(totals, slices * width, 0.F, false);
  for (const auto& update : updates) {
    const T* from = source + update.source * slice_length;
    float* to = totals + (update.target - first_slice) * width;
    ForEachVector<HWY_LANES(float)>(width, [=](auto lanes, int64_t index) HWY_ATTR {
      PrefetchRun(from + index, 1024, 1);
      StoreLanes(Reduce<kReduction>(LoadLanes(lanes, to + index), LoadLanes(lanes, from + index)),
                 to + index);
    });
  }
  ConvertRun(totals, output, slices * width, call.stream);
}

template <class T>
void Scatter(const runtime::TemplateCall& call, const runtime::ScatterOptions& options) {
  constexpr std::array kByReduction = {ScatterBlock<Reduction::kNone, T>, ScatterBlock<Reduction::kAdd, T>,
                                       ScatterBlock<Reduction::kMul, T>, ScatterBlock<Reduction::kMin, T>,
                                       ScatterBlock<Reduction::kMax, T>};
  const auto compute = kByReduction[static_cast<size_t>(options.reduction)];
  const runtime::ScatterLayout layout(call);
  const runtime::ScatterOrder order(call, layout, options, kScatterBlock);
  // A slice that is longer than a block is cut into pieces.
  const int64_t pieces = (layout.slice_length + kScatterBlock - 1) / kScatterBlock;
  call.team.ForRanges(order.block_count() * pieces, [&](int64_t begin, int64_t end) HWY_ATTR {
    // Blocks without updates are cleared together, since one long run is quicker than many short ones.
    T* const output = static_cast<T*>(call.output.data);
    int64_t zeros_end = 0;
    int64_t zeros = 0;
    const auto clear = [&]() HWY_ATTR {
      FillRun<Word<T>>(reinterpret_cast<Word<T>*>(output + zeros_end - zeros), zeros, 0, call.stream);
      zeros = 0;
    };
    for (int64_t index = begin; index < end; ++index) {
      const int64_t block = index / pieces;
      const int64_t first_slice = block * order.slices_per_block();
      const int64_t slices = std::min(order.slices_per_block(), layout.slices - first_slice);
      const int64_t left = index % pieces * kScatterBlock;
      const int64_t width = std::min(kScatterBlock, layout.slice_length - left);
      if (order.UpdatesOf(block).empty()) {
        zeros += slices * width;
        zeros_end = first_slice * layout.slice_length + left + slices * width;
      } else {
        clear();
        compute(call, order.UpdatesOf(block), layout.slice_length, first_slice, slices, left, width);
      }
    }
    clear();
    if (call.stream) hwy::FlushStream();
  });
}

}  // namespace detail

template <class Attributes, class In, class Out>
void ScatterIntoZeros(const runtime::TemplateCall& call) {
  detail::Scatter<Out>(call, runtime::ScatterOptions::From(Attributes::From(call.attributes)));
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
