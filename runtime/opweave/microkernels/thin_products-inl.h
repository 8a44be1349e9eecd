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

namespace detail {

/// The products of kMany rows from `first` onward with kFew from `second` onward, `tiles` times downward.
template <class C, class T, int64_t kMany, int64_t kFew, size_t... kIndex>
HWY_INLINE void DotTiles(const microkernels::GemmDots& dots, int64_t first, int64_t second, int64_t tiles,
                         std::index_sequence<kIndex...> /*indices*/) {
  constexpr int64_t kLanes = Tile<C>::kLanes;
  using V = Vec<C, kLanes>;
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
    const auto with_step = [&](WholeStep<kLanes> step, int64_t index) HWY_ATTR {
      return AddProduct(totals[index], step.Load(many + (tile * kMany + index / kFew) * many_stride),
                        step.Load(few + index % kFew * few_stride));
    };
    int64_t at = 0;
    for (; at + kLanes <= depth; at += kLanes) ((totals[kIndex] = with_step({at}, kIndex)), ...);
    if (at < depth)
      ((totals[kIndex] = Where(is_counted, totals[kIndex], with_step({depth - kLanes}, kIndex))), ...);
    const auto store = [&](int64_t index, C sum) HWY_ATTR {
      C& total = c[(tile * kMany + index / kFew) * c_row_stride + index % kFew * c_column_stride];
      total = accumulate ? static_cast<C>(total + sum) : sum;
    };
    (store(kIndex, FoldLanes<FoldSum>(totals[kIndex])), ...);
  }
}

template <class C, class T, int64_t kFew>
HWY_FLATTEN void DotsWith(const microkernels::GemmDots& dots, int64_t first, int64_t count, int64_t second) {
  DotTiles<C, T, 4, kFew>(dots, first, second, count / 4, std::make_index_sequence<4 * kFew>());
  DotTiles<C, T, 1, kFew>(dots, first + count / 4 * 4, second, count % 4, std::make_index_sequence<kFew>());
}

/// Adds the rows of b from `front` onward, one for each kIndex, to each row of `sums`.
template <class C, class T, size_t... kIndex>
HWY_INLINE void AddRows(const microkernels::GemmAxpys& axpys, int64_t front, const Matrix& sums,
                        std::index_sequence<kIndex...> /*indices*/) {
  using V = Vec<C, Tile<C>::kLanes>;
  const T* const b[] = {axpys.b.From(front + int64_t{kIndex}).as<T>()...};
  for (int64_t row = 0; row < axpys.rows; ++row) {
    const V factors[] = {
        V(hn::GetLane(WholeStep<1>{0}.Load(axpys.a.From(row, front + int64_t{kIndex}).as<T>()).raw))...};
    C* const to = sums.From(row).as<C>();
    const auto add_to = [&](auto step, V total) HWY_ATTR {
      ((total = AddProduct(total, factors[kIndex], step.Load(b[kIndex]))), ...);
      step.Store(total, to);
    };
    if (front == 0) {
      ForEachStep<V::kLanes>(axpys.columns, [&](auto step) HWY_ATTR { add_to(step, V(0)); });
    } else {
      ForEachStep<V::kLanes>(axpys.columns, [&](auto step) HWY_ATTR { add_to(step, step.Load(to)); });
    }
  }
}

}  // namespace detail

template <class C, class T>
HWY_NOINLINE void MultiplyAsDots(const microkernels::GemmDots& dots) {
  // This many elements of `many` stay in the first-level cache while each row of `few` is multiplied by them.
  constexpr int64_t kCachedElements = 2048;
  const int64_t group = runtime::RoundUp(runtime::DivideUp(kCachedElements, dots.depth), 4);
  for (int64_t first = 0; first < dots.many_count; first += group) {
    const int64_t count = std::min(group, dots.many_count - first);
    int64_t second = 0;
    for (; second + 2 <= dots.few_count; second += 2) detail::DotsWith<C, T, 2>(dots, first, count, second);
    if (second < dots.few_count) detail::DotsWith<C, T, 1>(dots, first, count, second);
  }
}

template <class C, class T>
HWY_FLATTEN void MultiplyAsAxpys(const microkernels::GemmAxpys& axpys) {
  HWY_ALIGN C apart[microkernels::GemmAxpys::kMostElements];
  Matrix sums = axpys.c;
  if (axpys.accumulate) {
    sums.data = reinterpret_cast<std::byte*>(apart);
    sums.row_stride = axpys.columns;
  }
  int64_t front = 0;
  for (; front + 4 <= axpys.depth; front += 4)
    detail::AddRows<C, T>(axpys, front, sums, std::make_index_sequence<4>());
  if (axpys.depth - front == 3) detail::AddRows<C, T>(axpys, front, sums, std::make_index_sequence<3>());
  if (axpys.depth - front == 2) detail::AddRows<C, T>(axpys, front, sums, std::make_index_sequence<2>());
  if (axpys.depth - front == 1) detail::AddRows<C, T>(axpys, front, sums, std::make_index_sequence<1>());
  for (int64_t row = 0; axpys.accumulate && row < axpys.rows; ++row) {
    C* const to = axpys.c.From(row).as<C>();
    const C* const from = sums.From(row).as<C>();
    ForEachStep<Tile<C>::kLanes>(
        axpys.columns, [=](auto step) HWY_ATTR { step.Store(step.Load(to) + step.Load(from), to); });
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
