#include "opweave/routines/quantized/small_products.h"

#include <numeric>

#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;
using microkernels::QuantizedMicrokernels;

constexpr int64_t kMostSmallRows = 384;

/// Multiplies blocks by b as it lies.
class UnpackedWorker {
 public:
  UnpackedWorker(const SmallIntegerProducts& products, int64_t rows, int64_t columns,
                 InstructionSet instruction_set)
      : kernels_(microkernels::QuantizedFor(instruction_set)),
        depth_(products.product.depth),
        stride_(RoundUp(depth_, 2)),
        a_zero_(static_cast<int16_t>(ByteAt(products.a_zero))),
        b_zero_(ByteAt(products.b_zero)),
        centred_(rows * stride_),
        carried_(depth_ > microkernels::UnpackedProduct::kPartDepth
                     ? rows * microkernels::UnpackedProduct::CarriedStrideOf(columns)
                     : 0) {}

  void TakeRows(const Matrix& a, int64_t rows) {
    rows_ = rows;
    a.type == kUint8 ? Centre(a.as<uint8_t>(), rows) : Centre(a.as<int8_t>(), rows);
  }

  /// The rows that were taken, by these columns of b.
  void Multiply(const Matrix& b, Interval columns, const int32_t* /*offsets*/, StripResults& results) const {
    results.MoveTo(columns);
    kernels_.multiply_unpacked({.a = centred_.data(),
                                .a_stride = stride_,
                                .row_offsets = row_offsets_,
                                .b = b.as<uint8_t>() + columns.begin,
                                .b_stride = b.row_stride,
                                .is_signed = b.type == kInt8,
                                .rows = rows_,
                                .depth = depth_,
                                .columns = columns.size(),
                                .carried = carried_.data(),
                                .bytes = results.bytes(),
                                .words = results.words()});
  }

 private:
  /// Takes the zero point off a. That of b then costs each row one term, which wraps around as the totals do.
  template <class Byte>
  void Centre(const Byte* a, int64_t rows) {
    const auto centred = [zero = a_zero_](Byte byte) { return static_cast<int16_t>(byte - zero); };
    if (stride_ == depth_) std::transform(a, a + rows * depth_, centred_.data(), centred);
    for (int64_t row = 0; row < rows; ++row, a += depth_) {
      int16_t* to = centred_.data() + row * stride_;
      if (stride_ != depth_) *std::transform(a, a + depth_, to, centred) = 0;
      row_offsets_[row] =
          b_zero_ == 0 ? 0 : static_cast<int32_t>(std::accumulate(to, to + depth_, 0U) * -b_zero_);
    }
  }

  const QuantizedMicrokernels& kernels_;
  int64_t depth_;
  int64_t stride_;
  int16_t a_zero_;
  int32_t b_zero_;
  Scratch<int16_t> centred_;
  Scratch<int32_t> carried_;
  int64_t rows_ = 0;
  int32_t row_offsets_[kMostSmallRows];
};

/// Packs each strip of b, and uses it at once.
class PackingWorker {
 public:
  PackingWorker(const SmallIntegerProducts& products, int64_t rows, int64_t /*columns*/,
                InstructionSet instruction_set)
      : kernels_(microkernels::QuantizedFor(instruction_set)),
        conversions_(microkernels::QuantizationFor(instruction_set)),
        depth_(products.product.depth),
        a_zero_(AsLeftType(kernels_, products.product.a.view().element_type, ByteAt(products.a_zero))),
        b_zero_(ByteAt(products.b_zero) - (products.product.b.view().element_type == kUint8 ? 128 : 0)),
        steps_(DivideUp(depth_, kernels_.step_elements())),
        converted_((rows * depth_ + kSpareElements) * ElementSize(kernels_.left_type)),
        packed_(steps_ * kernels_.step_elements() * kernels_.tile_columns),
        lists_(3 * kernels_.tile_columns),
        zero_pairs_(2 * kernels_.tile_columns) {
    std::fill_n(b_zeros(), kernels_.tile_columns, b_zero_);
    strip_.steps = steps_;
    strip_.b = packed_.data();
    if (b_zero_ == 0) return;
    if (kernels_.left_type == kInt16) {
      std::fill_n(zero_pairs_.data(), 2 * kernels_.tile_columns, static_cast<int16_t>(b_zero_));
      strip_.zero_pairs = zero_pairs_.data();
    } else if (const int64_t columns = products.product.columns;
               columns < kernels_.tile_columns && columns % kernels_.lanes != 0) {
      strip_.zeros_by_last_column = b_zeros();
    } else {
      strip_.zero_terms[0] = {b_zeros(), row_sums_};
    }
  }

  void TakeRows(Matrix a, int64_t rows) {
    if (!ReadsInPlace(kernels_, a.type, depth_)) {
      const Matrix converted(converted_.data(), kernels_.left_type, depth_);
      conversions_.convert_left(a, converted, 1, rows * depth_);
      a = converted;
    }
    const int64_t row_bytes = depth_ * a.width;
    for (int64_t row = 0; row < rows; ++row) rows_[row] = a.data + row * row_bytes;
    strip_.rows = rows;
    if (strip_.zero_terms[0].of_columns == nullptr) return;
    // The first column of a strip of ones adds up each row.
    std::fill_n(packed_.data(), steps_ * kernels_.step_elements() * kernels_.lanes, 0);
    FillWithOnes(kernels_, depth_, kernels_.lanes, packed_.data());
    strip_.columns = kernels_.lanes;
    AddUpRows(kernels_, strip_, row_sums_);
  }

  void Multiply(const Matrix& b, Interval columns, const int32_t* given_offsets, StripResults& results) {
    strip_.bytes = results.bytes();
    strip_.words = results.words();
    // The strips write many rows in turn, which the processor's own prefetcher does not follow.
    constexpr int64_t kBytesAhead = 256;
    if (4 * columns.size() > 2 * kBytesAhead) results.PrefetchWords(kBytesAhead);
    for (int64_t left = columns.begin; left < columns.end; left += kernels_.tile_columns) {
      const int64_t count = std::min(kernels_.tile_columns, columns.end - left);
      const int64_t width = RoundUp(count, kernels_.lanes);
      std::fill_n(sums(), width, static_cast<int32_t>(-b_zero_ * depth_));
      kernels_.pack_steps({b.as<uint8_t>() + left, b.row_stride, depth_, count, b.type == kInt8,
                           packed_.data(), sums(), strip_.zero_pairs != nullptr ? b_zeros() : nullptr});
      RemoveInputZero(given_offsets + left, width, a_zero_, sums(), offsets());
      if (strip_.zeros_by_last_column != nullptr) {
        FillWithOnes(kernels_, depth_, width, packed_.data() + (width - 1) * kernels_.step_elements());
        offsets()[width - 1] = 0;
      }
      results.MoveTo({left, left + count}, offsets());
      strip_.columns = width;
      kernels_.multiply_integers(strip_);
    }
  }

 private:
  int32_t* sums() const { return lists_.data(); }
  int32_t* offsets() const { return lists_.data() + kernels_.tile_columns; }
  int32_t* b_zeros() const { return lists_.data() + 2 * kernels_.tile_columns; }

  const QuantizedMicrokernels& kernels_;
  const microkernels::QuantizationMicrokernels& conversions_;
  int64_t depth_;
  int32_t a_zero_;
  int32_t b_zero_;
  int64_t steps_;
  ScratchBytes converted_;
  Scratch<int8_t> packed_;
  Scratch<int32_t> lists_;
  Scratch<int16_t> zero_pairs_;
  const std::byte* rows_[kMostSmallRows];
  int32_t row_sums_[kMostSmallRows];
  int64_t start_ = 0;
  microkernels::IntegerStrip strip_ = {rows_, &start_, nullptr, 0, 1, 0, 0};
};

template <class Worker>
void RunBlocks(const ops::Context& context, const SmallIntegerProducts& products) {
  constexpr int64_t kBandColumns = 2048;
  // A whole number of strips on every instruction set.
  constexpr int64_t kBandStep = 64;
  // Of a block's results, and of its rows of a.
  constexpr int64_t kBlockElements = 128 << 10;
  const MatrixProduct& product = products.product;
  const QuantizedMicrokernels& kernels = microkernels::QuantizedFor(context.instruction_set());
  const Matrix a(product.a.view().data, product.a.view().element_type, product.depth);
  const Matrix b(product.b.view().data, product.b.view().element_type, product.b.stride(product.batch_rank));
  const Matrix y(product.y.data, product.y.element_type, product.columns);
  const ColumnLists lists(products.scales, product.columns, y, context.instruction_set());
  const TileConsumer* consumer = context.Epilogue(product.columns);
  // So many multiply-adds take about as long as moving one byte.
  const int64_t products_per_byte = kernels.left_type == kInt16 ? 6 : 16;
  const int64_t multiplying = product.depth * RoundUp(product.columns, kernels.lanes) / products_per_byte;
  const Team team =
      context.TeamForBytes(product.batch * (product.depth * (product.rows + 2 * product.columns) +
                                            product.rows * (4 * product.columns + multiplying)));
  const int64_t steps = std::max<int64_t>(product.columns / kBandStep, 1);
  const int64_t most_rows =
      std::clamp(kBlockElements / std::max(2 * std::min(product.columns, kBandColumns), product.depth),
                 6 * kernels.tile_rows, kMostSmallRows);
  int64_t blocks = DivideUp(product.rows, most_rows / kernels.tile_rows * kernels.tile_rows);
  int64_t bands = DivideUp(product.columns, kBandColumns);
  if (product.batch * blocks * bands < 4 * team.threads() &&
      product.batch * blocks * bands % team.threads() != 0) {
    int64_t& parts = product.rows > product.columns || steps == 1 ? blocks : bands;
    parts = RoundUp(parts, team.threads());
    bands = std::min(bands, steps);
  }
  team.ForRanges(product.batch * blocks * bands, [&](int64_t begin, int64_t end) {
    Worker worker(products, PartOf(product.rows, blocks, 0, kernels.tile_rows).size(),
                  (DivideUp(steps, bands) + 1) * kBandStep, context.instruction_set());
    for (int64_t unit = begin; unit < end;) {
      context.CheckStop();
      const int64_t matrix = unit / bands / blocks;
      const Interval rows = PartOf(product.rows, blocks, unit / bands % blocks, kernels.tile_rows);
      const Matrix right = b.From(0, product.OffsetOf(product.b, matrix));
      const int64_t top = matrix * product.rows + rows.begin;
      StripResults results(lists.rescaling(), top);
      if (rows.size() > 0)
        worker.TakeRows(a.From(rows.begin, product.OffsetOf(product.a, matrix)), rows.size());
      for (int64_t band = unit % bands; band < bands && unit < end; ++band, ++unit) {
        if (rows.size() == 0) continue;
        // The last band takes the columns that are left over.
        const Interval some = PartOf(steps, bands, band);
        const int64_t left = some.begin * kBandStep;
        const int64_t columns = (band + 1 < bands ? some.end * kBandStep : product.columns) - left;
        worker.Multiply(right, {left, left + columns}, lists.rescaling().offsets, results);
        if (consumer != nullptr) consumer->Take(top, left, rows.size(), columns);
      }
    }
  });
}

/// More rows repay packing a whole factor first, unless threads can share a batch of small matrices.
constexpr int64_t kFewRows = 32;

/// Whether the rows of a right factor stay in the cache while each strip takes its columns.
bool StaysCached(int64_t depth, int64_t columns) { return depth <= 256 || depth * columns <= 512 << 10; }

bool SuitsUnpacked(const QuantizedMicrokernels& kernels, int64_t rows, int64_t depth, int64_t columns) {
  if (kernels.multiply_unpacked == nullptr || columns < microkernels::UnpackedProduct::kFewestColumns)
    return false;
  // Packed weights are quicker to multiply: a little in int16, and several times in bytes.
  if (kernels.left_type == kInt16) return rows <= (StaysCached(depth, columns) ? 12 : kFewRows) || depth <= 8;
  return rows <= 6 || (rows <= 8 && depth <= 8) || (depth <= 2 && columns >= 1024);
}

}  // namespace

bool IsTooShallowToPack(int64_t depth, int64_t columns, InstructionSet instruction_set) {
  const QuantizedMicrokernels& kernels = microkernels::QuantizedFor(instruction_set);
  return depth <= 8 && kernels.left_type == kInt16 && SuitsUnpacked(kernels, INT64_MAX, depth, columns);
}

bool SuitsSmallProducts(const SmallIntegerProducts& products, InstructionSet instruction_set) {
  constexpr int64_t kSmallFactor = 256 << 10;
  const MatrixProduct& product = products.product;
  const auto is_one_value = [](const TensorView& zero) {
    return zero.element_type == kUndefinedType || zero.size() == 1;
  };
  if (product.depth == 0 || (product.columns > 1 && product.b.stride(product.batch_rank + 1) != 1) ||
      !is_one_value(products.a_zero) || !is_one_value(products.b_zero))
    return false;
  if (SuitsUnpacked(microkernels::QuantizedFor(instruction_set), product.rows, product.depth,
                    product.columns))
    return true;
  if (product.batch > 1 && product.depth * product.columns <= kSmallFactor) return true;
  return product.rows <= kFewRows && StaysCached(product.depth, product.columns);
}

void RunSmallProducts(const ops::Context& context, const SmallIntegerProducts& products) {
  const MatrixProduct& product = products.product;
  SuitsUnpacked(microkernels::QuantizedFor(context.instruction_set()), product.rows, product.depth,
                product.columns)
      ? RunBlocks<UnpackedWorker>(context, products)
      : RunBlocks<PackingWorker>(context, products);
}

}  // namespace opweave::routines
