#include "opweave/microkernels/gemm.h"

#include <utility>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/gemm.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/thin_products-inl.h"
#include "opweave/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::GemmEpilogue;
using microkernels::GemmStrip;

/// `tiles` tiles from row `top` downward. kIndex runs over the vectors of a tile, row by row.
template <class C, class B, int64_t kRows, int64_t kVectors, size_t... kIndex>
HWY_INLINE void MultiplyTilesOf(const GemmStrip& product, int64_t top, int64_t tiles, uintptr_t next,
                                int64_t next_step, std::index_sequence<kIndex...> /*indices*/) {
  constexpr int64_t kLanes = Tile<C>::kLanes;
  using V = Vec<C, kLanes>;
  const int64_t a_stride = product.a_row_stride;
  const int64_t a_step = product.a_depth_stride;
  const int64_t b_step = product.b_stride;
  const int64_t c_stride = product.c_stride;
  const bool accumulate = product.accumulate;
  const int64_t last_lanes = product.columns - (kVectors - 1) * kLanes;
  for (; tiles > 0; --tiles, top += kRows) {
    V totals[] = {(static_cast<void>(kIndex), V(0))...};
    const C* a = static_cast<const C*>(product.a) + top * a_stride;
    const auto* b = static_cast<const B*>(product.b);
    C* c = static_cast<C*>(product.c) + top * c_stride;
    (__builtin_prefetch(c + int64_t{kIndex} / kVectors * c_stride + kIndex % kVectors * kLanes, 1), ...);
    int64_t left = product.depth;
    do {
      __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      ((totals[kIndex] = AddProduct(totals[kIndex], V(a[int64_t{kIndex} / kVectors * a_stride]),
                                    WholeStep<kLanes>{kIndex % kVectors * kLanes}.Load(b))),
       ...);
      a += a_step;
      b += b_step;
      next += next_step;
    } while (--left != 0);
    const auto finish = [&](auto step, C* row, V total)
                            HWY_ATTR { step.Store(accumulate ? step.Load(row) + total : total, row); };
    const auto store = [&](int64_t row, int64_t vector, V total) HWY_ATTR {
      if (vector + 1 < kVectors || last_lanes == kLanes)
        return finish(WholeStep<kLanes>{vector * kLanes}, c + row * c_stride, total);
      finish(PartialStep<kLanes>{vector * kLanes, static_cast<size_t>(last_lanes)}, c + row * c_stride,
             total);
    };
    (store(kIndex / kVectors, kIndex % kVectors, totals[kIndex]), ...);
  }
}

template <class C, class B, int64_t kRows, int64_t kVectors>
HWY_FLATTEN void MultiplyTiles(const GemmStrip& product, int64_t top, int64_t tiles, uintptr_t next,
                               int64_t next_step) {
  MultiplyTilesOf<C, B, kRows, kVectors>(product, top, tiles, next, next_step,
                                         std::make_index_sequence<kRows * kVectors>());
}

/// The rows that whole tiles leave over go to lower ones. A tile of one row waits for its own totals, so
/// whole strips of floats have tiles of every height to avoid that. Others halve it, which keeps the code
/// short.
template <class C, class B, int64_t kRows, int64_t kVectors>
HWY_INLINE void MultiplyFrom(const GemmStrip& product, int64_t top, uintptr_t next, int64_t next_step) {
  constexpr bool kHasEveryHeight = std::floating_point<B> && kVectors == Tile<C>::kVectors;
  constexpr int64_t kLower = kHasEveryHeight ? kRows - 1 : kRows / 2;
  const int64_t rows = product.rows - top;
  const int64_t tiles = rows / kRows - (kLower > kRows / 2 && rows % kRows == 1 && rows > 1 ? 1 : 0);
  if (tiles > 0) MultiplyTiles<C, B, kRows, kVectors>(product, top, tiles, next, next_step);
  if constexpr (kRows > 1) {
    if (top + tiles * kRows < product.rows)
      MultiplyFrom<C, B, kLower, kVectors>(product, top + tiles * kRows,
                                           next + tiles * product.depth * next_step, next_step);
  }
}

/// Picks the narrowest tile that covers the strip. One of a single vector needs eight rows to hide the
/// latency.
template <class C, class B, int64_t kRows, int64_t kVectors>
HWY_INLINE void MultiplyInNarrowest(const GemmStrip& product) {
  if constexpr (kVectors > 1) {
    constexpr int64_t kNarrowerRows = kVectors == 2 && kRows == 4 ? 8 : kRows;
    if (product.columns <= (kVectors - 1) * Tile<C>::kLanes)
      return MultiplyInNarrowest<C, B, kNarrowerRows, kVectors - 1>(product);
  }
  const int64_t steps = runtime::DivideUp(product.rows, kRows) * product.depth;
  const void* next = product.next != nullptr ? product.next : product.b;
  MultiplyFrom<C, B, kRows, kVectors>(
      product, 0, reinterpret_cast<uintptr_t>(next),
      product.next_bytes > 0 ? runtime::DivideUp(product.next_bytes, steps) : 0);
}

template <class C, class B = C>
HWY_NOINLINE void MultiplyStrip(const GemmStrip& product) {
  MultiplyInNarrowest<C, B, std::is_same_v<C, B> ? Tile<C>::kRows : 2, Tile<C>::kVectors>(product);
}

template <class T>
void FinishRow(const GemmEpilogue& row) {
  using C = scalar::Computed<T>;
  const auto* totals = static_cast<const C*>(row.totals);
  const auto* addend = static_cast<const T*>(row.addend);
  auto* y = static_cast<T*>(row.y);
  const float alpha = row.alpha;
  const float beta = row.beta;
  if constexpr (std::integral<T>) {
    const auto whole_alpha = scalar::Cast<int64_t>(alpha);
    const auto whole_beta = scalar::Cast<int64_t>(beta);
    const bool is_whole = static_cast<float>(whole_alpha) == alpha && static_cast<float>(whole_beta) == beta;
    for (int64_t at = 0; at < row.columns; ++at) {
      const T extra = addend != nullptr ? addend[at] : 0;
      y[at] =
          is_whole
              ? static_cast<T>(static_cast<uint64_t>(totals[at]) * whole_alpha +
                               static_cast<uint64_t>(extra) * whole_beta)
              : scalar::Cast<T>(static_cast<double>(totals[at]) * alpha + static_cast<double>(extra) * beta);
    }
  } else {
    ForEachStep<Tile<C>::kLanes>(row.columns, [=](auto step) HWY_ATTR {
      const auto scaled = step.Load(totals) * alpha;
      step.Store(addend != nullptr ? scaled + step.Load(addend) * beta : scaled, y);
    });
  }
}

/// Products and sums wrap around, so signed and unsigned integers share their code.
template <class T>
using Wrapping =
    typename std::conditional_t<std::integral<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T, class C = scalar::Computed<T>>
constexpr microkernels::GemmMicrokernel kDescriptor = {
    .computed_type = runtime::kElementTypeOf<C>,
    .lanes = Tile<C>::kLanes,
    .tile_rows = Tile<C>::kRows,
    .tile_columns = Tile<C>::kColumns,
    .least_dot_depth = kLeastDotDepth<C>,
    .multiply = MultiplyStrip<Wrapping<C>>,
    .multiply_stored = MultiplyStrip<Wrapping<C>, Wrapping<T>>,
    .axpys = MultiplyAsAxpys<Wrapping<C>, Wrapping<T>>,
    .dots = MultiplyAsDots<Wrapping<C>, Wrapping<T>>,
    .pack = PackBlock<Wrapping<T>, Wrapping<C>>,
    .prepack = PackBlock<Wrapping<T>, Wrapping<T>>,
    .finish = FinishRow<T>};

template <class T>
constexpr const microkernels::GemmMicrokernel* kGemm = &kDescriptor<T>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

const GemmMicrokernel& GemmFor(int32_t element_type, InstructionSet instruction_set) {
  return *runtime::VisitElementType(
      element_type, [&]<class T>(std::type_identity<T>) -> const GemmMicrokernel* {
        if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
          runtime::FailUnsupportedType(element_type);
        } else {
          using namespace simd;
          static constexpr const GemmMicrokernel* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kGemm<T>);
          return WidestUpTo(instruction_set, kTable);
        }
      });
}

}  // namespace opweave::microkernels
#endif
