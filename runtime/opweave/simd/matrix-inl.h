// The register-blocked matrix kernel, and the packing of its operands.
#if defined(OPWEAVE_SIMD_MATRIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_MATRIX_INL_H
#undef OPWEAVE_SIMD_MATRIX_INL_H
#else
#define OPWEAVE_SIMD_MATRIX_INL_H
#endif

#include <array>
#include <utility>

#include "opweave/base/scratch.h"
#include "opweave/base/strided_copy.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// The block of the product that stays in registers, for elements computed as C.
template <class C>
struct Tile {
  static constexpr int64_t kLanes = HWY_LANES(C);
  static constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
  static constexpr int64_t kRows = std::integral<C> ? 2 : (kHas32Registers ? 8 : 4);
  static constexpr int64_t kVectors = std::integral<C> ? 2 : 3;
  static constexpr int64_t kColumns = kVectors * kLanes;
};

/// c = a b, or c += a b, for a strip of b that is at most Tile::kColumns wide. Strides count elements.
template <class C>
struct StripProduct {
  const C* a;
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const C* b;  ///< Its rows can be read up to a whole number of vectors.
  int64_t b_stride;
  C* c;
  int64_t c_stride;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool accumulate;
  const void* next = nullptr;  ///< Memory to fetch meanwhile, evenly over the work.
  int64_t next_bytes = 0;
};

namespace detail {

template <class C, size_t N>
HWY_INLINE Vec<C, N> AddProduct(Vec<C, N> total, Vec<C, N> a, Vec<C, N> b) {
  if constexpr (std::integral<C>) {
    return total + a * b;
  } else {
    return hn::MulAdd(a.raw, b.raw, total.raw);
  }
}

/// `tiles` tiles from row `top` downward. kIndex runs over the vectors of a tile, row by row.
template <class C, int64_t kRows, int64_t kVectors, size_t... kIndex>
HWY_INLINE void MultiplyTilesOf(const StripProduct<C>& product, int64_t top, int64_t tiles, uintptr_t next,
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
    const C* a = product.a + top * a_stride;
    const C* b = product.b;
    C* c = product.c + top * c_stride;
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

template <class C, int64_t kRows, int64_t kVectors>
HWY_FLATTEN void MultiplyTiles(const StripProduct<C>& product, int64_t top, int64_t tiles, uintptr_t next,
                               int64_t next_step) {
  MultiplyTilesOf<C, kRows, kVectors>(product, top, tiles, next, next_step,
                                      std::make_index_sequence<kRows * kVectors>());
}

/// The rows that whole tiles leave over go to tiles of half the height, and so on.
template <class C, int64_t kRows, int64_t kVectors>
HWY_INLINE void MultiplyFrom(const StripProduct<C>& product, int64_t top, uintptr_t next, int64_t next_step) {
  if constexpr (kVectors > 1) {
    if (product.columns <= (kVectors - 1) * Tile<C>::kLanes)
      return MultiplyFrom<C, kRows, kVectors - 1>(product, top, next, next_step);
  }
  const int64_t tiles = (product.rows - top) / kRows;
  if (tiles > 0) MultiplyTiles<C, kRows, kVectors>(product, top, tiles, next, next_step);
  if constexpr (kRows > 1) {
    if (top + tiles * kRows < product.rows)
      MultiplyFrom<C, kRows / 2, kVectors>(product, top + tiles * kRows,
                                           next + tiles * product.depth * next_step, next_step);
  }
}

}  // namespace detail

/// Each element is summed in the order of the depth, so its bits do not depend on the tile that it falls in.
/// No size may be 0.
template <class C>
HWY_NOINLINE void MultiplyStrip(const StripProduct<C>& product) {
  const int64_t steps = runtime::DivideUp(product.rows, Tile<C>::kRows) * product.depth;
  const void* next = product.next != nullptr ? product.next : product.b;
  detail::MultiplyFrom<C, Tile<C>::kRows, Tile<C>::kVectors>(
      product, 0, reinterpret_cast<uintptr_t>(next),
      product.next_bytes > 0 ? runtime::DivideUp(product.next_bytes, steps) : 0);
}

/// A matrix of any layout. Strides count elements.
template <class T>
struct MatrixView {
  MatrixView From(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }

  const T* data;
  int64_t row_stride;
  int64_t column_stride;
};

/// Copies a block into rows that are `stride` apart, converting to To. Each row is
/// padded with zeros to a whole number of vectors.
template <class T, class To>
HWY_NOINLINE void PackBlock(MatrixView<T> block, int64_t rows, int64_t columns, To* to, int64_t stride) {
  constexpr int64_t kLanes = Tile<scalar::Computed<To>>::kLanes;
  constexpr int64_t kWidth = sizeof(T);
  if (block.column_stride == 1) {
    for (int64_t row = 0; row < rows; ++row, to += stride) {
      const T* from = block.data + row * block.row_stride;
      ForEachStep<kLanes>(columns, [=](auto step) HWY_ATTR {
        WholeStep<kLanes>{step.at}.Store(Cast<To>(step.Load(from)), to);
      });
    }
    return;
  }
  const auto gather = [&](T* dense, int64_t dense_stride) {
    runtime::CopyAxis axes[] = {{rows, block.row_stride * kWidth, dense_stride * kWidth},
                                {columns, block.column_stride * kWidth, kWidth}};
    runtime::StridedCopy(reinterpret_cast<const std::byte*>(block.data), reinterpret_cast<std::byte*>(dense),
                         kWidth, axes);
  };
  if constexpr (std::is_same_v<T, To>) {
    for (int64_t row = 0; row < rows && columns % kLanes != 0; ++row)
      std::fill(to + row * stride + columns, to + row * stride + runtime::RoundUp(columns, kLanes), To{});
    gather(to, stride);
  } else {
    const runtime::Scratch<T> dense(rows * columns);
    gather(dense.data(), columns);
    PackBlock<T, To>({dense.data(), columns, 1}, rows, columns, to, stride);
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
