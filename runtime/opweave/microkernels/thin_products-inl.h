// Products with so few rows or columns that they would leave most of a tile empty. They read elements of
// type T, and add them up as C.
#if defined(OPWEAVE_MICROKERNELS_THIN_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_THIN_PRODUCTS_INL_H
#undef OPWEAVE_MICROKERNELS_THIN_PRODUCTS_INL_H
#else
#define OPWEAVE_MICROKERNELS_THIN_PRODUCTS_INL_H
#endif

#include <utility>

#include "opweave/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// Where part of a vector cannot be loaded at once, tiles are quicker on shorter rows.
template <class C>
inline constexpr int64_t kLeastDotDepth = (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) && sizeof(C) >= 4
                                              ? 1
                                              : Tile<C>::kLanes;

namespace detail {

#if HWY_TARGET != HWY_SCALAR
/// Adds the two halves of each 128-bit block of `a` and of `b`, and interleaves the sums in lanes of type U.
template <class U, class C, size_t N>
HWY_INLINE Vec<C, N> AddHalvesOfBlocks(Vec<C, N> a, Vec<C, N> b) {
  const typename Vec<C, N>::D d;
  const hn::Repartition<U, decltype(d)> du;
  const auto first = hn::BitCast(du, a.raw);
  const auto second = hn::BitCast(du, b.raw);
  return hn::Add(hn::BitCast(d, hn::InterleaveLower(du, first, second)),
                 hn::BitCast(d, hn::InterleaveUpper(du, first, second)));
}
#endif

/// Stores the sum of the lanes of each of four vectors. Together they take half the shuffles that they would
/// apart.
template <class C, size_t N>
HWY_INLINE void StoreSumsOfLanes(Vec<C, N> a, Vec<C, N> b, Vec<C, N> c, Vec<C, N> d, C* sums) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(C) == 4) {
    const auto blocks = AddHalvesOfBlocks<uint64_t>(AddHalvesOfBlocks<C>(a, b), AddHalvesOfBlocks<C>(c, d));
    return WholeStep<4>{0}.Store(FoldLanesTo<4, FoldSum>(blocks), sums);
  } else if constexpr (sizeof(C) == 8) {
    WholeStep<2>{0}.Store(FoldLanesTo<2, FoldSum>(AddHalvesOfBlocks<C>(a, b)), sums);
    return WholeStep<2>{2}.Store(FoldLanesTo<2, FoldSum>(AddHalvesOfBlocks<C>(c, d)), sums);
  }
#endif
  for (const Vec<C, N> lanes : {a, b, c, d}) *sums++ = FoldLanes<FoldSum>(lanes);
}

/// The products of kMany rows from `first` onward with kFew from `second` onward, `tiles` times downward.
template <class C, class T, int64_t kMany, int64_t kFew, size_t... kIndex>
HWY_INLINE void DotTiles(const microkernels::GemmDots& dots, int64_t first, int64_t second, int64_t tiles,
                         std::index_sequence<kIndex...> /*indices*/) {
  constexpr int64_t kLanes = Tile<C>::kLanes;
  using V = Vec<C, kLanes>;
  using Whole = WholeStep<kLanes>;
  const int64_t many_stride = dots.many.row_stride;
  const int64_t few_stride = dots.few.row_stride;
  const int64_t c_row_stride = dots.c.row_stride;
  const int64_t c_column_stride = dots.c.column_stride;
  const int64_t depth = dots.depth;
  const bool accumulate = dots.accumulate;
  const T* const few = dots.few.as<T>() + second * few_stride;
  const T* many = dots.many.as<T>() + first * many_stride;
  C* c = dots.c.as<C>() + first * c_row_stride + second * c_column_stride;
  // The last vector overlaps the one before it, in these lanes.
  const auto is_counted = V::Holds(hn::FirstN(typename V::D(), kLanes - depth % kLanes));
  for (int64_t tile = 0; tile < tiles; ++tile) {
    V totals[] = {(static_cast<void>(kIndex), V(0))...};
    const auto with_step = [&](auto step, int64_t index) HWY_ATTR {
      return AddProduct(totals[index], step.Load(many + (tile * kMany + index / kFew) * many_stride),
                        step.Load(few + index % kFew * few_stride));
    };
    if (kLeastDotDepth<C> < kLanes && depth < kLanes) {
      ((totals[kIndex] = with_step(PartialStep<kLanes>{0, static_cast<size_t>(depth)}, kIndex)), ...);
    } else {
      int64_t at = 0;
      for (; at + kLanes <= depth; at += kLanes) ((totals[kIndex] = with_step(Whole{at}, kIndex)), ...);
      if (at < depth)
        ((totals[kIndex] = Where(is_counted, totals[kIndex], with_step(Whole{depth - kLanes}, kIndex))), ...);
    }
#pragma GCC unroll 2
    for (int64_t column = 0; column < kFew; ++column) {
      // A single row stands in for all four, which gives it the same bits.
      const auto total = [&](int64_t row) HWY_ATTR { return totals[row % kMany * kFew + column]; };
      C sums[4];
      StoreSumsOfLanes(total(0), total(1), total(2), total(3), sums);
      C* const to = c + tile * kMany * c_row_stride + column * c_column_stride;
      if (c_row_stride == 1 && !accumulate) {
        std::memcpy(to, sums, kMany * sizeof(C));
        continue;
      }
#pragma GCC unroll 4
      for (int64_t row = 0; row < kMany; ++row)
        to[row * c_row_stride] = accumulate ? static_cast<C>(to[row * c_row_stride] + sums[row]) : sums[row];
    }
  }
}

template <class C, class T, int64_t kFew>
HWY_FLATTEN void DotsWith(const microkernels::GemmDots& dots, int64_t first, int64_t count, int64_t second) {
  DotTiles<C, T, 4, kFew>(dots, first, second, count / 4, std::make_index_sequence<4 * kFew>());
  DotTiles<C, T, 1, kFew>(dots, first + count / 4 * 4, second, count % 4, std::make_index_sequence<kFew>());
}

/// Sums whole groups of four vectors side by side, as one total would wait for each product in turn. Returns
/// the rest of the work.
template <class C, class T>
HWY_INLINE microkernels::GemmDots StartLoneDot(microkernels::GemmDots dots) {
  constexpr int64_t kLanes = Tile<C>::kLanes;
  using V = Vec<C, kLanes>;
  V totals[] = {V(0), V(0), V(0), V(0)};
  int64_t at = 0;
  // At least a vector is left over.
  for (; at + 5 * kLanes <= dots.depth; at += 4 * kLanes) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < 4; ++index) {
      const WholeStep<kLanes> step{at + index * kLanes};
      totals[index] = AddProduct(totals[index], step.Load(dots.many.as<T>()), step.Load(dots.few.as<T>()));
    }
  }
  const C sum = FoldLanes<FoldSum>((totals[0] + totals[1]) + (totals[2] + totals[3]));
  C& result = *dots.c.as<C>();
  result = dots.accumulate ? static_cast<C>(result + sum) : sum;
  return {dots.many.From(0, at), dots.few.From(0, at), dots.c, 1, 1, dots.depth - at, true};
}

/// `total` plus each factor times a step of its own row of b.
template <class V, class Step, class T, class... Factors>
HWY_INLINE V AddMultiples(V total, Step step, const T* b, int64_t stride, Factors... factors) {
  int64_t row = 0;
  ((total = AddProduct(total, factors, step.Load(b + row++ * stride))), ...);
  return total;
}

/// Adds to the whole cache lines at the start of a row of sums, and returns how many columns that was. The
/// processor's own prefetching is slow to find each new row of b, so this one's runs on into the next rows.
template <class C, class T, class... Factors>
HWY_INLINE int64_t AddPrefetchedLines(const T* b, int64_t stride, int64_t columns, C* sums,
                                      Factors... factors) {
  constexpr int64_t kLanes = Tile<C>::kLanes;
  constexpr int64_t kWidth = sizeof(T);
  constexpr int64_t kLine = std::max(64 / kWidth, kLanes);
  constexpr int64_t kRows = sizeof...(Factors);
  const int64_t ahead = std::min(1024 / kWidth, columns);
  int64_t at = 0;
  for (; at + kLine <= columns; at += kLine) {
    const int64_t distance = at + ahead < columns ? ahead : ahead + kRows * stride - columns;
#pragma GCC unroll 4
    for (int64_t row = 0; row < kRows; ++row) PrefetchAhead(b + row * stride + at, distance * kWidth, 1);
#pragma GCC unroll 4
    for (int64_t lane = 0; lane < kLine; lane += kLanes) {
      const WholeStep<kLanes> step{at + lane};
      step.Store(AddMultiples(step.Load(sums), step, b, stride, factors...), sums);
    }
  }
  return at;
}

/// Adds the rows of b from `front` onward, one for each kIndex, to each row of `sums`.
template <class C, class T, size_t... kIndex>
HWY_INLINE void AddRows(const microkernels::GemmAxpys& axpys, int64_t front, C* sums, int64_t sums_stride,
                        std::index_sequence<kIndex...> /*indices*/) {
  using V = Vec<C, Tile<C>::kLanes>;
  const int64_t stride = axpys.b.row_stride;
  const T* a = axpys.a.as<T>() + front * axpys.a.column_stride;
  const T* const b = axpys.b.as<T>() + front * stride;
  for (int64_t row = 0; row < axpys.rows; ++row, a += axpys.a.row_stride, sums += sums_stride) {
    const auto add = [&](auto... factors) HWY_ATTR {
      if (front == 0) {
        return ForEachStep<V::kLanes>(axpys.columns, [=](auto step) HWY_ATTR {
          step.Store(AddMultiples(V(0), step, b, stride, factors...), sums);
        });
      }
      int64_t done = 0;
      if (sizeof...(kIndex) == 4 && row == 0)
        done = AddPrefetchedLines(b, stride, axpys.columns, sums, factors...);
      ForEachStep<V::kLanes>(axpys.columns - done, [=](auto step) HWY_ATTR {
        step.Store(AddMultiples(step.Load(sums + done), step, b + done, stride, factors...), sums + done);
      });
    };
    add(V(hn::GetLane(WholeStep<1>{0}.Load(a + int64_t{kIndex} * axpys.a.column_stride).raw))...);
  }
}

}  // namespace detail

template <class C, class T>
HWY_NOINLINE void MultiplyAsDots(const microkernels::GemmDots& dots) {
  if (dots.is_lone && dots.depth >= 16 * Tile<C>::kLanes)
    return detail::DotsWith<C, T, 1>(detail::StartLoneDot<C, T>(dots), 0, 1, 0);
  // This many elements of `many` stay in the first-level cache while each row of `few` is multiplied by them.
  constexpr int64_t kCachedElements = 2048;
  const int64_t group = dots.few_count <= 2
                            ? dots.many_count
                            : runtime::RoundUp(runtime::DivideUp(kCachedElements, dots.depth), 4);
  for (int64_t first = 0; first < dots.many_count; first += group) {
    const int64_t count = std::min(group, dots.many_count - first);
    int64_t second = 0;
    for (; second + 2 <= dots.few_count; second += 2) detail::DotsWith<C, T, 2>(dots, first, count, second);
    if (second < dots.few_count) detail::DotsWith<C, T, 1>(dots, first, count, second);
  }
}

template <class C, class T>
HWY_FLATTEN void MultiplyAsAxpys(const microkernels::GemmAxpys& given) {
  // No store can change a copy, so its members stay in registers.
  const microkernels::GemmAxpys axpys = given;
  HWY_ALIGN C apart[microkernels::GemmAxpys::kMostElements];
  C* const sums = axpys.accumulate ? apart : axpys.c.as<C>();
  const int64_t stride = axpys.accumulate ? axpys.columns : axpys.c.row_stride;
  int64_t front = 0;
  const auto add_rows = [&](auto rows) HWY_ATTR { detail::AddRows<C, T>(axpys, front, sums, stride, rows); };
  for (; front + 4 <= axpys.depth; front += 4) add_rows(std::make_index_sequence<4>());
  if (axpys.depth - front == 3) add_rows(std::make_index_sequence<3>());
  if (axpys.depth - front == 2) add_rows(std::make_index_sequence<2>());
  if (axpys.depth - front == 1) add_rows(std::make_index_sequence<1>());
  for (int64_t row = 0; axpys.accumulate && row < axpys.rows; ++row) {
    C* const to = axpys.c.From(row).as<C>();
    const C* const from = sums + row * stride;
    ForEachStep<Tile<C>::kLanes>(
        axpys.columns, [=](auto step) HWY_ATTR { step.Store(step.Load(to) + step.Load(from), to); });
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
