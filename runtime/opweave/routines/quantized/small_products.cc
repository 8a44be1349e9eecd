#include "opweave/routines/quantized/small_products.h"

#include <numeric>

#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

constexpr int64_t kMostSmallRows = 384;

/// Multiplies matrices of the batch on one thread.
class SmallProductWorker {
 public:
  SmallProductWorker(const SmallIntegerProducts& products, const microkernels::Rescaling& rescaling,
                     InstructionSet instruction_set)
      : product_(products.product),
        rescaling_(rescaling),
        kernels_(microkernels::QuantizedFor(instruction_set)),
        conversions_(microkernels::QuantizationFor(instruction_set)),
        a_(product_.a.view().data, product_.a.view().element_type, product_.depth),
        b_(product_.b.view().data, product_.b.view().element_type, product_.b.stride(product_.batch_rank)),
        a_zero_(AsLeftType(kernels_, a_.type, ByteAt(products.a_zero))),
        b_zero_(ByteAt(products.b_zero) - (b_.type == kUint8 ? 128 : 0)),
        steps_(DivideUp(product_.depth, kernels_.step_elements())),
        converted_((product_.rows * product_.depth + kSpareElements) * ElementSize(kernels_.left_type)),
        packed_(steps_ * kernels_.step_elements() * kernels_.tile_columns),
        lists_(3 * kernels_.tile_columns) {
    std::fill_n(b_zeros(), kernels_.tile_columns, b_zero_);
  }

  void Multiply(int64_t matrix, Interval band) {
    ListRows(a_.From(0, product_.OffsetOf(product_.a, matrix)));
    const Matrix b = b_.From(0, product_.OffsetOf(product_.b, matrix));
    for (int64_t left = band.begin; left < band.end; left += kernels_.tile_columns) {
      const int64_t columns = std::min(kernels_.tile_columns, band.end - left);
      const int64_t width = RoundUp(columns, kernels_.lanes);
      std::fill_n(sums(), width, 0);
      kernels_.pack_steps({b.From(0, left).as<uint8_t>(), b.row_stride, product_.depth, columns,
                           b.type == kInt8, packed_.data(), sums()});
      microkernels::Rescaling part = rescaling_.From(matrix * product_.rows, left);
      part.offsets = OffsetsFrom(part.offsets, width);
      MultiplyStrip(part, columns, width);
    }
  }

 private:
  int32_t* sums() const { return lists_.data(); }
  int32_t* offsets() const { return lists_.data() + kernels_.tile_columns; }
  int32_t* b_zeros() const { return lists_.data() + 2 * kernels_.tile_columns; }

  void ListRows(Matrix a) {
    const int64_t depth = product_.depth;
    // What a step reads past the end of a row meets weights of 0, but must be readable.
    if (a.type != kernels_.left_type || depth % 4 != 0) {
      const Matrix converted(converted_.data(), kernels_.left_type, depth);
      conversions_.convert_left(a, converted, 1, product_.rows * depth);
      a = converted;
    }
    for (int64_t row = 0; row < product_.rows; ++row) {
      const Matrix line = a.From(row);
      rows_[row] = line.data;
      if (b_zero_ == 0) continue;
      const auto add_up = [depth](const auto* first) { return std::accumulate(first, first + depth, 0); };
      row_sums_[row] = a.type == kInt16   ? add_up(line.as<int16_t>())
                       : a.type == kUint8 ? add_up(line.as<uint8_t>())
                                          : add_up(line.as<int8_t>());
    }
  }

  /// The bias, less what the zero point of a adds to each total. It wraps around, as the totals do.
  const int32_t* OffsetsFrom(const int32_t* bias, int64_t width) const {
    std::transform(
        bias, bias + width, sums(), offsets(),
        [zero = static_cast<uint32_t>(a_zero_), zeros = static_cast<uint32_t>(b_zero_ * product_.depth)](
            int32_t offset, int32_t sum) { return static_cast<int32_t>(offset - zero * (sum - zeros)); });
    return offsets();
  }

  void MultiplyStrip(const microkernels::Rescaling& rescaling, int64_t columns, int64_t width) const {
    const int64_t start = 0;
    const microkernels::ByteResults bytes = BytesOf(rescaling, 0, {0, columns});
    const microkernels::WordResults words = WordsOf(rescaling, 0, {0, columns});
    const bool gives_bytes = rescaling.y.width == 1;
    kernels_.multiply_integers({.a_rows = rows_,
                                .a_offsets = &start,
                                .b = packed_.data(),
                                .rows = product_.rows,
                                .segments = 1,
                                .steps = steps_,
                                .columns = width,
                                .zero_terms = {{b_zero_ != 0 ? b_zeros() : nullptr, row_sums_}, {}},
                                .bytes = gives_bytes ? &bytes : nullptr,
                                .words = gives_bytes ? nullptr : &words});
  }

  const MatrixProduct& product_;
  const microkernels::Rescaling& rescaling_;
  const microkernels::QuantizedMicrokernels& kernels_;
  const microkernels::QuantizationMicrokernels& conversions_;
  Matrix a_;
  Matrix b_;
  int32_t a_zero_;
  int32_t b_zero_;
  int64_t steps_;
  ScratchBytes converted_;
  Scratch<int8_t> packed_;
  Scratch<int32_t> lists_;
  const std::byte* rows_[kMostSmallRows];
  int32_t row_sums_[kMostSmallRows];
};

}  // namespace

bool SuitsSmallProducts(const SmallIntegerProducts& products) {
  // The rows of a right factor stay in the cache while each strip takes its columns.
  constexpr int64_t kMostWeights = 512 << 10;
  constexpr int64_t kShallow = 256;
  // More rows repay packing a whole factor first, unless threads can share a batch of small matrices.
  constexpr int64_t kFewRows = 32;
  constexpr int64_t kSmallMatrix = 32 << 10;
  const MatrixProduct& product = products.product;
  const auto is_one_value = [](const TensorView& zero) {
    return zero.element_type == kUndefinedType || zero.size() == 1;
  };
  const bool is_small_batch = product.batch > 1 && product.rows <= kMostSmallRows &&
                              product.rows * std::max(product.depth, product.columns) <= kSmallMatrix;
  return (product.rows <= kFewRows || is_small_batch) && product.depth > 0 &&
         (product.depth <= kShallow || product.depth * product.columns <= kMostWeights) &&
         (product.columns == 1 || product.b.stride(product.batch_rank + 1) == 1) &&
         is_one_value(products.a_zero) && is_one_value(products.b_zero);
}

void RunSmallProducts(const ops::Context& context, const SmallIntegerProducts& products) {
  const MatrixProduct& product = products.product;
  const ColumnLists lists(products.scales, product.columns,
                          Matrix(product.y.data, product.y.element_type, product.columns),
                          context.instruction_set());
  // A whole number of strips on every instruction set.
  constexpr int64_t kBandColumns = 1024;
  const int64_t bands = DivideUp(product.columns, kBandColumns);
  const int64_t matrix_bytes = (product.depth + product.rows) * (product.columns + product.rows);
  context.TeamForBytes(product.batch * matrix_bytes)
      .ForRanges(product.batch * bands, [&](int64_t begin, int64_t end) {
        SmallProductWorker worker(products, lists.rescaling(), context.instruction_set());
        for (int64_t unit = begin; unit < end; ++unit) {
          const int64_t left = unit % bands * kBandColumns;
          worker.Multiply(unit / bands, {left, std::min(left + kBandColumns, product.columns)});
        }
      });
}

}  // namespace opweave::routines
