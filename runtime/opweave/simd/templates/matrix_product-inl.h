// Matrix products, blocked for the caches and shared among threads.
#if defined(OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H
#endif

#include "opweave/base/interruption.h"
#include "opweave/routines/matrix_shapes.h"
#include "opweave/simd/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// Sums are split at multiples of this, whatever the threads. A shallower strip of b would stay in the
/// first-level cache, but that gains less than adding up its partial sums costs.
inline constexpr int64_t kStripDepth = 384;
/// A block of a this large stays in the second-level cache while the strips of b pass by.
inline constexpr int64_t kBlockRows = 128;
inline constexpr int64_t kBlockDepth = 2 * kStripDepth;
inline constexpr int64_t kBlockColumns = 384;

/// Multiplies elements of type T. Its units of work are a few strips of each block of rows of each matrix.
template <class T>
class BlockedProduct {
 public:
  BlockedProduct(const routines::MatrixProduct& product, const runtime::Tensor* packed,
                 const runtime::TileConsumer* consumer, int64_t threads)
      : product_(product),
        consumer_(consumer),
        packed_(packed != nullptr ? static_cast<const T*>(packed->data()) : nullptr),
        row_blocks_(runtime::DivideUp(product.rows, kBlockRows + kBlockRows / 4)),
        block_rows_(runtime::RoundUp(runtime::DivideUp(product.rows, row_blocks_), Tile<C>::kRows)),
        unit_columns_(UnitColumns(threads)),
        units_in_row_(runtime::DivideUp(product.columns, unit_columns_)) {}

  int64_t units() const { return product_.batch * row_blocks_ * units_in_row_; }

  void Run(int64_t begin, int64_t end) const {
    while (begin < end) {
      runtime::Interruption::Check();
      const int64_t first = begin % units_in_row_;
      const int64_t units = std::min({end - begin, units_in_row_ - first, kBlockColumns / unit_columns_});
      const int64_t top = begin / units_in_row_ % row_blocks_ * block_rows_;
      const int64_t left = first * unit_columns_;
      const Block block{begin / units_in_row_ / row_blocks_, top, left,
                        std::min(block_rows_, product_.rows - top),
                        std::min(units * unit_columns_, product_.columns - left)};
      if (block.rows > 0) Multiply(block);
      begin += units;
    }
  }

  /// Lays a constant b out as its strips, one after the other.
  static runtime::Tensor Pack(const runtime::Window& b) {
    const int64_t depth = b.shape()[0];
    const int64_t columns = b.shape()[1];
    runtime::Tensor packed(b.view().element_type,
                           {runtime::DivideUp(columns, kStripColumns), depth, kStripColumns});
    for (int64_t left = 0; left < columns && depth > 0; left += kStripColumns) {
      PackBlock(MatrixView<T>{b.view().as<T>(), b.stride(0), b.stride(1)}.From(0, left), depth,
                std::min(kStripColumns, columns - left),
                static_cast<T*>(packed.mutable_data()) + left * depth, kStripColumns);
    }
    return packed;
  }

 private:
  using C = scalar::Computed<T>;
  static constexpr bool kWidens = !std::is_same_v<T, C>;
  static constexpr int64_t kLanes = Tile<C>::kLanes;
  static constexpr int64_t kStripColumns = Tile<C>::kColumns;

  /// A part of one matrix of the result.
  struct Block {
    int64_t matrix;
    int64_t top;
    int64_t left;
    int64_t rows;
    int64_t columns;
  };

  /// Wide units read a less often, and give tiles that are whole steps of an elementwise loop.
  int64_t UnitColumns(int64_t threads) const {
    int64_t columns = kStripColumns;
    const auto units_of = [this](int64_t width) {
      return product_.batch * row_blocks_ * runtime::DivideUp(product_.columns, width);
    };
    while (4 * columns <= kBlockColumns &&
           units_of(2 * columns) >= (columns == kStripColumns ? 2 : 4) * threads)
      columns *= 2;
    return columns;
  }

  MatrixView<T> MatrixOf(const runtime::Window& operand, int64_t index) const {
    return {operand.view().as<T>() + product_.OffsetOf(operand, index), operand.stride(product_.batch_rank),
            operand.stride(product_.batch_rank + 1)};
  }

  void Multiply(const Block& block) const {
    const MatrixView<T> a = MatrixOf(product_.a, block.matrix).From(block.top, 0);
    T* const y =
        product_.y.as<T>() + (block.matrix * product_.rows + block.top) * product_.columns + block.left;
    const bool packs_a = kWidens || a.column_stride != 1;
    const int64_t packed_stride = runtime::RoundUp(std::min(product_.depth, kBlockDepth), kLanes) + kLanes;
    const runtime::Scratch<C> packed_a(packs_a ? block.rows * packed_stride : 0);
    const runtime::Scratch<C> wide_y(kWidens ? block.rows * kBlockColumns : 0);
    C* const totals = kWidens ? wide_y.data() : reinterpret_cast<C*>(y);
    const int64_t totals_stride = kWidens ? kBlockColumns : product_.columns;
    for (int64_t row = 0; row < block.rows && product_.depth == 0; ++row)
      std::fill_n(totals + row * totals_stride, block.columns, 0);
    for (int64_t front = 0; front < product_.depth; front += kBlockDepth) {
      const int64_t depth = std::min(kBlockDepth, product_.depth - front);
      if (packs_a) PackBlock(a.From(0, front), block.rows, depth, packed_a.data(), packed_stride);
      const MatrixView<C> ready =
          packs_a ? MatrixView<C>{packed_a.data(), packed_stride, 1}
                  : MatrixView<C>{reinterpret_cast<const C*>(a.data + front), a.row_stride, 1};
      MultiplyStrips(block, ready, front, depth, totals, totals_stride);
    }
    if (kWidens || product_.has_addend || product_.alpha != 1) Finish(block, totals, totals_stride, y);
    if (consumer_ != nullptr)
      consumer_->Take(block.matrix * product_.rows + block.top, block.left, block.rows, block.columns);
  }

  /// The strip of b that starts at this row and column.
  MatrixView<T> StripAt(const MatrixView<T>& b, int64_t row, int64_t column) const {
    if (packed_ == nullptr) return b.From(row, column);
    return {packed_ + column * product_.depth + row * kStripColumns, kStripColumns, 1};
  }

  void MultiplyStrips(const Block& block, MatrixView<C> a, int64_t front, int64_t depth, C* totals,
                      int64_t totals_stride) const {
    const MatrixView<T> b = MatrixOf(product_.b, block.matrix);
    const runtime::Scratch<C> packed_b(kStripDepth * kStripColumns);
    C* const buffer = packed_b.data();
    for (int64_t left = 0; left < block.columns; left += kStripColumns) {
      const int64_t columns = std::min(kStripColumns, block.columns - left);
      for (int64_t done = 0; done < depth; done += kStripDepth) {
        StripProduct<C> strip{a.data + done, a.row_stride,    1,
                              buffer,        kStripColumns,   totals + left,
                              totals_stride, block.rows,      std::min(kStripDepth, depth - done),
                              columns,       front + done > 0};
        const MatrixView<T> source = StripAt(b, front + done, block.left + left);
        // Few rows do not pay for a copy.
        const bool reads_in_place =
            packed_ != nullptr ||
            (source.column_stride == 1 && columns % kLanes == 0 && block.rows <= 2 * Tile<C>::kRows);
        if (!kWidens && reads_in_place) {
          strip.b = reinterpret_cast<const C*>(source.data);
          strip.b_stride = source.row_stride;
        } else {
          PackBlock(source, strip.depth, columns, buffer, kStripColumns);
        }
        const bool goes_deeper = done + kStripDepth < depth;
        const int64_t next_column = block.left + left + (goes_deeper ? 0 : kStripColumns);
        if (packed_ != nullptr && next_column < product_.columns) {
          strip.next = StripAt(b, front + (goes_deeper ? done + kStripDepth : 0), next_column).data;
          strip.next_bytes = kStripDepth * kStripColumns * sizeof(T);
        }
        MultiplyStrip(strip);
      }
    }
  }

  /// Scales the totals, adds the addend, and rounds.
  void Finish(const Block& block, const C* totals, int64_t totals_stride, T* y) const {
    const runtime::Window& c = product_.c;
    const float alpha = product_.alpha;
    const float beta = product_.beta;
    T spread[kBlockColumns];
    for (int64_t row = 0; row < block.rows; ++row, totals += totals_stride, y += product_.columns) {
      const T* addend = nullptr;
      if (product_.has_addend) {
        const int64_t stride = c.stride(c.shape().size() - 1);
        const T* from = c.view().as<T>() +
                        product_.AddendOffsetOf(block.matrix * product_.rows + block.top + row) +
                        block.left * stride;
        for (int64_t column = 0; column < block.columns && stride != 1; ++column)
          spread[column] = from[column * stride];
        addend = stride == 1 ? from : spread;
      }
      if constexpr (std::integral<T>) {
        FinishIntegers(totals, addend, block.columns, y);
      } else {
        ForEachStep<kLanes>(block.columns, [=](auto step) HWY_ATTR {
          const auto scaled = step.Load(totals) * alpha;
          step.Store(addend != nullptr ? scaled + step.Load(addend) * beta : scaled, y);
        });
      }
    }
  }

  /// Exact for whole factors; others go through float64.
  void FinishIntegers(const T* totals, const T* addend, int64_t count, T* y) const {
    const auto alpha = scalar::Cast<int64_t>(product_.alpha);
    const auto beta = scalar::Cast<int64_t>(product_.beta);
    const bool is_whole =
        static_cast<float>(alpha) == product_.alpha && static_cast<float>(beta) == product_.beta;
    for (int64_t at = 0; at < count; ++at) {
      const T extra = addend != nullptr ? addend[at] : 0;
      y[at] = is_whole ? static_cast<T>(static_cast<uint64_t>(totals[at]) * alpha +
                                        static_cast<uint64_t>(extra) * beta)
                       : scalar::Cast<T>(static_cast<double>(totals[at]) * product_.alpha +
                                         static_cast<double>(extra) * product_.beta);
    }
  }

  const routines::MatrixProduct& product_;
  const runtime::TileConsumer* consumer_;
  const T* packed_;
  int64_t row_blocks_;
  int64_t block_rows_;
  int64_t unit_columns_;
  int64_t units_in_row_;
};

template <class T>
void RunProduct(runtime::RoutineCall& call, bool is_affine) {
  // So many multiply-adds take about as long as moving one element.
  constexpr double kProductsPerElement = 32;
  const routines::MatrixProduct product(call, is_affine);
  if (product.y.size() == 0) return;
  const BlockedProduct<T> blocked(product, call.packed(), call.ConsumerOfTiles(product.columns),
                                  call.executor() != nullptr ? call.executor()->concurrency() : 1);
  // With few rows, reading b is the cost.
  const double work = static_cast<double>(product.batch * std::max<int64_t>(product.rows, 16)) *
                      static_cast<double>(product.columns) * static_cast<double>(product.depth + 1) /
                      kProductsPerElement;
  call.TeamFor(static_cast<int64_t>(std::min(work, 0x1p52)), product.y.element_type)
      .ForRanges(blocked.units(), [&](int64_t begin, int64_t end) HWY_ATTR { blocked.Run(begin, end); });
}

}  // namespace detail

template <class T>
void MatrixProduct(runtime::RoutineCall& call) {
  detail::RunProduct<T>(call, false);
}

template <class T>
void AffineProduct(runtime::RoutineCall& call) {
  detail::RunProduct<T>(call, true);
}

template <class T>
runtime::Tensor PackForMatrixProduct(const runtime::TensorView& constant,
                                     const runtime::AttributeValue* /*attributes*/) {
  return constant.rank == 2 ? detail::BlockedProduct<T>::Pack(runtime::Window(constant)) : runtime::Tensor();
}

template <class T>
runtime::Tensor PackForAffineProduct(const runtime::TensorView& constant,
                                     const runtime::AttributeValue* attributes) {
  return constant.rank == 2 ? detail::BlockedProduct<T>::Pack(routines::RightFactor(constant, attributes))
                            : runtime::Tensor();
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
