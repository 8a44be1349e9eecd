// The shape of the GEMM microkernel's tile, and the packing of operands for it.
#if defined(OPWEAVE_MICROKERNELS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_TILE_INL_H
#undef OPWEAVE_MICROKERNELS_TILE_INL_H
#else
#define OPWEAVE_MICROKERNELS_TILE_INL_H
#endif

#include "opweave/base/strided_copy.h"
#include "opweave/memory/scratch.h"
#include "opweave/microkernels/gemm.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

using microkernels::Matrix;

/// The block of the product that stays in registers, for elements computed as C.
template <class C>
struct Tile {
  static constexpr int64_t kLanes = HWY_LANES(C);
  static constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
  static constexpr int64_t kRows = std::integral<C> ? 2 : (kHas32Registers ? 8 : 4);
  static constexpr int64_t kVectors = std::integral<C> ? 2 : 3;
  static constexpr int64_t kColumns = kVectors * kLanes;
  static_assert(kColumns * sizeof(C) <= microkernels::kMaxTileBytes);
};

template <class C, size_t N>
HWY_INLINE Vec<C, N> AddProduct(Vec<C, N> total, Vec<C, N> a, Vec<C, N> b) {
  if constexpr (std::integral<C>) {
    return total + a * b;
  } else {
    return hn::MulAdd(a.raw, b.raw, total.raw);
  }
}

/// A Packer from T to To.
template <class T, class To>
HWY_NOINLINE void PackBlock(const Matrix& block, int64_t rows, int64_t columns, void* target,
                            int64_t stride) {
  constexpr int64_t kLanes = Tile<scalar::Computed<To>>::kLanes;
  constexpr int64_t kWidth = sizeof(T);
  auto* to = static_cast<To*>(target);
  if (block.column_stride == 1) {
    const T* const first = block.as<T>();
    const int64_t row_stride = block.row_stride;
    for (int64_t row = 0; row < rows; ++row, to += stride) {
      const T* from = first + row * row_stride;
      ForEachStep<kLanes>(columns, [=](auto step) HWY_ATTR {
        WholeStep<kLanes>{step.at}.Store(Cast<To>(step.Load(from)), to);
      });
    }
    return;
  }
  const auto gather = [&](T* dense, int64_t dense_stride) {
    runtime::CopyAxis axes[] = {{rows, block.row_stride * kWidth, dense_stride * kWidth},
                                {columns, block.column_stride * kWidth, kWidth}};
    runtime::StridedCopy(block.data, reinterpret_cast<std::byte*>(dense), kWidth, axes);
  };
  if constexpr (std::is_same_v<T, To>) {
    for (int64_t row = 0; row < rows && columns % kLanes != 0; ++row)
      std::fill_n(to + row * stride + columns / kLanes * kLanes, kLanes, To{});
    gather(to, stride);
  } else {
    const runtime::Scratch<T> dense(rows * columns);
    gather(dense.data(), columns);
    PackBlock<T, To>(Matrix::Of(dense.data(), columns), rows, columns, to, stride);
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
