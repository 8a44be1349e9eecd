// What the paths of attention share: reading and writing tiles of any type, and the online softmax.
#if defined(OPWEAVE_SIMD_ATTENTION_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_ATTENTION_TILES_INL_H
#undef OPWEAVE_SIMD_ATTENTION_TILES_INL_H
#else
#define OPWEAVE_SIMD_ATTENTION_TILES_INL_H
#endif

#include "opweave/routines/attention.h"
#include "opweave/simd/math-inl.h"
#include "opweave/simd/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

using routines::AttentionProblem;

/// One head of an operand, whose element type is known only at run time.
struct HeadMatrix {
  HeadMatrix(const runtime::Window& operand, int64_t batch, int64_t head)
      : data(operand.view().bytes()),
        type(operand.view().element_type),
        width(static_cast<int64_t>(runtime::ElementSize(type))),
        row_stride(operand.stride(2)),
        column_stride(operand.stride(3)) {
    data += (batch * operand.stride(0) + head * operand.stride(1)) * width;
  }

  HeadMatrix From(int64_t row, int64_t column = 0) const {
    HeadMatrix part = *this;
    part.data += (row * row_stride + column * column_stride) * width;
    return part;
  }

  HeadMatrix Transposed() const {
    HeadMatrix turned = *this;
    std::swap(turned.row_stride, turned.column_stride);
    return turned;
  }

  template <class T>
  MatrixView<T> As() const {
    return {reinterpret_cast<const T*>(data), row_stride, column_stride};
  }

  /// The bytes of some rows if they follow each other without a gap, and otherwise 0.
  int64_t DenseBytes(int64_t rows, int64_t columns) const {
    return row_stride == columns && column_stride == 1 ? rows * columns * width : 0;
  }

  std::byte* data;
  int32_t type;
  int64_t width;
  int64_t row_stride;
  int64_t column_stride;
};

/// Calls visit(T{}) for the type of a float that is no wider than C.
template <class C, class Visit>
HWY_INLINE void VisitFloatType(int32_t type, const Visit& visit) {
  if (type == runtime::kFloat16) return visit(Float16{});
  if (type == runtime::kBfloat16) return visit(Bfloat16{});
  type == runtime::kFloat32 ? visit(float{}) : visit(C{});
}

/// As PackBlock. Bools load as the numbers that their bytes hold.
template <class C>
HWY_NOINLINE void LoadTile(const HeadMatrix& from, int64_t rows, int64_t columns, C* to, int64_t stride) {
  if (from.type == runtime::kBool) return PackBlock(from.As<uint8_t>(), rows, columns, to, stride);
  VisitFloatType<C>(from.type,
                    [&]<class T>(T) HWY_ATTR { PackBlock(from.As<T>(), rows, columns, to, stride); });
}

/// A tile as it lies if it has the type C, and otherwise converted into `buffer`.
template <class C>
HWY_INLINE MatrixView<C> ViewOfTile(const HeadMatrix& from, int64_t rows, int64_t columns, C* buffer) {
  if (from.type == runtime::kElementTypeOf<C>) return from.As<C>();
  const int64_t stride = runtime::RoundUp(columns, Tile<C>::kLanes);
  LoadTile(from, rows, columns, buffer, stride);
  return {buffer, stride, 1};
}

/// Rounds rows of C into dense rows of any type of float.
template <class C>
HWY_NOINLINE void StoreRows(const C* from, int64_t stride, int64_t rows, int64_t columns,
                            const HeadMatrix& to) {
  VisitFloatType<C>(to.type, [&]<class T>(T) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row) {
      T* target = reinterpret_cast<T*>(to.From(row).data);
      ForEachStep<Tile<C>::kLanes>(
          columns, [&](auto step) HWY_ATTR { step.Store(Cast<T>(step.Load(from + row * stride)), target); });
    }
  });
}

template <class C>
HWY_NOINLINE void ScaleRow(C* row, int64_t length, C factor) {
  ForEachStep<Tile<C>::kLanes>(length, [=](auto step) HWY_ATTR { step.Store(step.Load(row) * factor, row); });
}

/// MultiplyStrip for a depth that may be 0.
template <class C>
HWY_INLINE void MultiplyOrClear(const StripProduct<C>& product) {
  if (product.depth > 0) return MultiplyStrip(product);
  for (int64_t row = 0; row < product.rows; ++row)
    std::fill_n(product.c + row * product.c_stride, product.columns, 0);
}

/// exp(x) for x <= 0, as a weight beside one of 1. A weight too small to change any sum becomes 0, because
/// subnormal numbers would slow the product that follows.
template <class C, size_t N>
HWY_INLINE Vec<C, N> Weight(Vec<C, N> x) {
  constexpr C kNegligible = sizeof(C) == 4 ? -70 : -600;
  return Where(x < kNegligible, Vec<C, N>(0), detail::ExpOfModerate(detail::AtLeast(x, kNegligible)));
}

/// What to subtract from scores whose greatest is `peak`. While all are -inf, that is 0.
template <class V>
HWY_INLINE V ShiftFor(V peak) {
  return Where(peak == -kInfinity, V(0), peak);
}

/// What turns weights into probabilities. A fully masked row, whose total is 0, stays 0.
template <class V>
HWY_INLINE V Normalizer(V total) {
  return Where(total == 0, total, 1 / total);
}

/// A modifier's worker, or none.
inline std::unique_ptr<runtime::TileWorker> WorkerOf(const runtime::TiledModifier* modifier) {
  return modifier != nullptr ? modifier->NewWorker() : nullptr;
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
