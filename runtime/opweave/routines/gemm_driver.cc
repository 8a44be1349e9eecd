#include "opweave/routines/gemm_driver.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

#include "opweave/base/interruption.h"
#include "opweave/base/strided_copy.h"
#include "opweave/memory/scratch.h"
#include "opweave/microkernels/gemm.h"
#include "opweave/routines/prepacked_weights.h"
#include "opweave/routines/thin_products.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::GemmMicrokernel;
using microkernels::Matrix;

/// A block of a this large stays in the second-level cache while the strips of b pass by.
constexpr int64_t kBlockRows = 128;
constexpr int64_t kBlockDepth = 2 * kStripDepth;
constexpr int64_t kBlockColumns = 384;

/// Short rows take taller blocks, which spread the cost of starting one.
int64_t MostBlockRows(const MatrixProduct& product, int64_t threads) {
  constexpr int64_t kSmallBlockElements = 8192;
  const int64_t rows = std::min(kSmallBlockElements / (product.depth + product.columns),
                                DivideUp(product.rows, DivideUp(4 * threads, product.batch)));
  return std::max(rows, kBlockRows + kBlockRows / 4);
}

/// Threads usually share the columns, two strips at a time, so that each reads its own weights. If that
/// leaves one with clearly more, they share the rows, provided that those are enough to pay for reading all
/// weights.
int64_t RowBlocks(const MatrixProduct& product, const GemmMicrokernel& kernel, bool is_prepacked,
                  int64_t threads) {
  constexpr int64_t kFewestRows = 48;
  const int64_t blocks = DivideUp(product.rows, MostBlockRows(product, threads));
  const int64_t idle_columns = RoundUp(product.columns, 2 * kernel.tile_columns * threads) - product.columns;
  const bool shares_rows = is_prepacked && product.batch == 1 && idle_columns > product.columns / 24 &&
                           product.rows >= kFewestRows * threads;
  return shares_rows ? std::max(blocks, threads) : blocks;
}

/// Its units of work are a few strips of each block of rows of each matrix.
class BlockedProduct {
 public:
  BlockedProduct(const MatrixProduct& product, const GemmMicrokernel& kernel, const Tensor* prepacked,
                 const TileConsumer* consumer, int64_t threads)
      : product_(product),
        kernel_(kernel),
        consumer_(consumer),
        narrow_b_(prepacked != nullptr && product.columns <= kNarrowColumns ? prepacked->data() : nullptr),
        prepacked_(prepacked != nullptr && narrow_b_ == nullptr ? std::optional(PrepackedStrips(*prepacked))
                                                                : std::nullopt),
        computed_width_(static_cast<int64_t>(ElementSize(kernel.computed_type))),
        widens_(kernel.computed_type != product.y.element_type),
        thin_(!prepacked_ ? ThinMethodFor(product, MatrixOf(product.a, 0), RightFactor(0), kernel, threads)
                          : std::nullopt),
        block_columns_(thin_ ? thin_->block_columns : kBlockColumns),
        row_blocks_(thin_ ? DivideUp(product.rows, thin_->block_rows)
                          : RowBlocks(product, kernel, prepacked_.has_value(), threads)),
        block_rows_(thin_ ? thin_->block_rows
                          : RoundUp(DivideUp(product.rows, row_blocks_), kernel.tile_rows)),
        unit_columns_(UnitColumns(threads)),
        units_in_row_(DivideUp(product.columns, unit_columns_)),
        has_small_matrices_(HasSmallMatrices()) {}

  int64_t units() const { return product_.batch * row_blocks_ * units_in_row_; }

  void Run(int64_t begin, int64_t end) const {
    const int64_t units_in_block = block_columns_ / unit_columns_;
    while (begin < end) {
      Interruption::Check();
      if (const int64_t count = has_small_matrices_ ? MultiplySmallMatrices(begin, end) : 0; count > 0) {
        begin += count;
        continue;
      }
      const int64_t first = begin % units_in_row_;
      const int64_t units = std::min({end - begin, units_in_row_ - first, units_in_block});
      const int64_t top = begin / units_in_row_ % row_blocks_ * block_rows_;
      const int64_t left = first * unit_columns_;
      const Block block{begin / units_in_row_ / row_blocks_, top, left,
                        std::min(block_rows_, product_.rows - top),
                        std::min(units * unit_columns_, product_.columns - left)};
      if (block.rows > 0) Multiply(block);
      begin += units;
    }
  }

 private:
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
    if (thin_ && thin_->keeps_blocks_whole) return block_columns_;
    int64_t columns = kernel_.tile_columns;
    const auto units_of = [this](int64_t width) {
      return product_.batch * row_blocks_ * DivideUp(product_.columns, width);
    };
    // Few strips would not share out evenly. Those that are packed as they are used may start at any vector.
    if (threads > 1 && !thin_ && !prepacked_ && product_.batch * row_blocks_ == 1 &&
        units_of(columns) < 2 * threads)
      return RoundUp(DivideUp(product_.columns, threads), kernel_.lanes);
    while (4 * columns <= block_columns_ &&
           units_of(2 * columns) >= (columns == kernel_.tile_columns ? 2 : 4) * threads)
      columns *= 2;
    return columns;
  }

  Matrix MatrixOf(const Window& operand, int64_t index) const {
    Matrix matrix(operand.view().data, product_.y.element_type, operand.stride(product_.batch_rank),
                  operand.stride(product_.batch_rank + 1));
    matrix.data += product_.OffsetOf(operand, index) * matrix.width;
    return matrix;
  }

  Matrix RightFactor(int64_t index) const {
    if (narrow_b_ == nullptr) return MatrixOf(product_.b, index);
    return {narrow_b_, product_.y.element_type, 1, product_.depth};
  }

  /// Whether each of a batch of matrices is one unit, and one call of a microkernel on factors where they
  /// lie.
  bool HasSmallMatrices() const {
    if (product_.batch == 1 || units() != product_.batch || prepacked_ || narrow_b_ != nullptr || widens_ ||
        product_.has_addend || product_.alpha != 1)
      return false;
    const Matrix b = RightFactor(0);
    if (thin_) {
      return thin_->is_dots && product_.depth <= kDotDepth && b.row_stride == 1 &&
             MatrixOf(product_.a, 0).column_stride == 1;
    }
    return product_.depth > 0 && product_.depth <= kStripDepth && product_.columns <= kernel_.tile_columns &&
           product_.rows <= 2 * kernel_.tile_rows && b.column_stride == 1 &&
           product_.b.stride(product_.batch_rank - 1) > 0;
  }

  /// Multiplies some matrices from `first` onward along the last axis of the batch, and returns how many.
  int64_t MultiplySmallMatrices(int64_t first, int64_t end) const {
    constexpr int64_t kResultsAtOnce = 4096;
    const auto [rows, depth, columns] = std::tuple(product_.rows, product_.depth, product_.columns);
    const size_t axis = product_.batch_rank - 1;
    const int64_t length = product_.a.shape()[axis];
    // Tiles read whole vectors of b, which would pass the end of its last matrices.
    const int64_t left_out =
        thin_ || columns % kernel_.lanes == 0 ? 0 : DivideUp(kernel_.lanes, product_.b.stride(axis));
    const int64_t count =
        std::min({end - first, length - left_out - first % length, DivideUp(kResultsAtOnce, rows * columns)});
    if (count <= 0) return 0;
    Matrix a = MatrixOf(product_.a, first);
    Matrix b = RightFactor(first);
    Matrix y = Matrix(product_.y.data, a.type, columns).From(first * rows);
    microkernels::GemmDots dots{a, b.Transposed(), y, rows, columns, depth, false, rows * columns == 1};
    microkernels::GemmStrip strip{a.data,  a.row_stride, a.column_stride, b.data,  b.row_stride, y.data,
                                  columns, rows,         depth,           columns, false};
    for (int64_t done = 0; done < count; ++done) {
      strip.a = dots.many.data = a.data + done * product_.a.stride(axis) * a.width;
      strip.b = dots.few.data = b.data + done * product_.b.stride(axis) * b.width;
      strip.c = dots.c.data = y.From(done * rows).data;
      thin_ ? kernel_.dots(dots) : kernel_.multiply(strip);
    }
    if (consumer_ != nullptr) consumer_->Take(first * rows, 0, count * rows, columns);
    return count;
  }

  void Multiply(const Block& block) const {
    const Matrix a = MatrixOf(product_.a, block.matrix).From(block.top);
    const int64_t first_row = block.matrix * product_.rows + block.top;
    const Matrix y = Matrix(product_.y.data, a.type, product_.columns).From(first_row, block.left);
    const ScratchBytes wide_y(widens_ ? block.rows * block.columns * computed_width_ : 0);
    const Matrix totals = widens_ ? Matrix(wide_y.data(), kernel_.computed_type, block.columns) : y;
    if (thin_) {
      thin_->multiply(kernel_, {a, RightFactor(block.matrix).From(0, block.left), totals, block.rows,
                                product_.depth, block.columns});
    } else {
      MultiplyInTiles(block, a, totals);
    }
    if (widens_ || product_.has_addend || product_.alpha != 1) Finish(block, totals, y);
    if (consumer_ != nullptr) consumer_->Take(first_row, block.left, block.rows, block.columns);
  }

  void MultiplyInTiles(const Block& block, const Matrix& a, const Matrix& totals) const {
    const bool packs_a = widens_ || a.column_stride != 1;
    const int64_t padded_depth =
        RoundUp(std::min(product_.depth, kBlockDepth), kernel_.lanes) + kernel_.lanes;
    const ScratchBytes packed_a(packs_a ? block.rows * padded_depth * computed_width_ : 0);
    for (int64_t row = 0; row < block.rows && product_.depth == 0; ++row)
      std::memset(totals.From(row).data, 0, block.columns * totals.width);
    // Fewer rows fit the cache at a greater depth, and prepacked weights are then read in the order that they
    // lie.
    const int64_t block_depth =
        kBlockDepth * (prepacked_ && !packs_a ? std::max<int64_t>(kBlockRows / block.rows, 1) : 1);
    for (int64_t front = 0; front < product_.depth; front += block_depth) {
      const int64_t depth = std::min(block_depth, product_.depth - front);
      Matrix ready = a.From(0, front);
      if (packs_a) {
        // Short rows without gaps are widened as one.
        const bool is_one_run = depth < 4 * kernel_.lanes && ready.DenseBytes(block.rows, depth) > 0;
        kernel_.pack(ready, is_one_run ? 1 : block.rows, is_one_run ? block.rows * depth : depth,
                     packed_a.data(), padded_depth);
        ready = Matrix(packed_a.data(), kernel_.computed_type, is_one_run ? depth : padded_depth);
      }
      MultiplyStrips(block, ready, front, depth, totals);
    }
  }

  /// The weights that are read after those that end at `row` of the strip at `column`, if the depth is in
  /// blocks.
  std::span<const std::byte> NextWeights(const PrepackedStrips& strips, const Block& block, int64_t front,
                                         int64_t depth, int64_t row, int64_t column) const {
    if (row == front + depth) {
      column += kernel_.tile_columns;
      if (column < block.left + block.columns) {
        row = front;
      } else if (row < product_.depth) {
        column = block.left;
      } else {
        row = 0;
      }
    }
    if (column >= product_.columns) return {};
    return strips.Rows(strips.At(row, column).data, std::min(kStripDepth, product_.depth - row));
  }

  void MultiplyStrips(const Block& block, const Matrix& a, int64_t front, int64_t depth,
                      const Matrix& totals) const {
    const int64_t strip_columns = kernel_.tile_columns;
    const Matrix b = RightFactor(block.matrix);
    const ScratchBytes packed_b(kStripDepth * strip_columns * computed_width_);
    for (int64_t left = 0; left < block.columns; left += strip_columns) {
      const int64_t columns = std::min(strip_columns, block.columns - left);
      const bool is_whole_vectors = (columns & (kernel_.lanes - 1)) == 0;
      for (int64_t done = 0; done < depth; done += kStripDepth) {
        microkernels::GemmStrip strip{.a = a.From(0, done).data,
                                      .a_row_stride = a.row_stride,
                                      .a_depth_stride = 1,
                                      .b = packed_b.data(),
                                      .b_stride = strip_columns,
                                      .c = totals.From(0, left).data,
                                      .c_stride = totals.row_stride,
                                      .rows = block.rows,
                                      .depth = std::min(kStripDepth, depth - done),
                                      .columns = columns,
                                      .accumulate = front + done > 0};
        const Matrix source = prepacked_ ? prepacked_->At(front + done, block.left + left)
                                         : b.From(front + done, block.left + left);
        // Few rows do not pay for a copy.
        const bool reads_in_place = prepacked_ || (source.column_stride == 1 && is_whole_vectors &&
                                                   block.rows <= 2 * kernel_.tile_rows);
        const bool is_stored = reads_in_place && (!widens_ || block.rows <= 4);
        if (is_stored) {
          strip.b = source.data;
          strip.b_stride = source.row_stride;
        } else {
          kernel_.pack(source, strip.depth, columns, packed_b.data(), strip_columns);
        }
        if (prepacked_) {
          const std::span ahead =
              depth == product_.depth
                  ? prepacked_->Ahead(source.data, strip.depth,
                                      DivideUp(block.rows, is_stored ? kernel_.tile_rows : 1))
                  : NextWeights(*prepacked_, block, front, depth, front + done + strip.depth,
                                block.left + left);
          strip.next = ahead.data();
          strip.next_bytes = std::ssize(ahead);
        }
        (is_stored ? kernel_.multiply_stored : kernel_.multiply)(strip);
      }
    }
  }

  /// Scales the totals, adds the addend, and rounds. Short rows go as one run, which has no gaps then.
  void Finish(const Block& block, const Matrix& totals, const Matrix& y) const {
    const bool joins_rows = block.columns == product_.columns && block.columns < 4 * kernel_.lanes &&
                            (!product_.has_addend || product_.c.shape().size() == 2);
    const int64_t rows = joins_rows ? block.rows : 1;
    const ScratchBytes gathered(product_.has_addend ? rows * block.columns * y.width : 0);
    const size_t rank = product_.has_addend ? product_.c.shape().size() : 0;
    Matrix addend;
    for (int64_t row = 0; row < block.rows; row += rows) {
      if (rank > 0) addend = row > 0 && rank == 2 ? addend.From(1) : AddendAt(block, row);
      kernel_.finish({totals.From(row).data,
                      rank > 0 ? Consecutive(addend, rows, block.columns, gathered.data()) : nullptr,
                      y.From(row).data, rows * block.columns, product_.alpha, product_.beta});
    }
  }

  /// What is added to a row of a block, and to the next rows if c is a matrix.
  Matrix AddendAt(const Block& block, int64_t row) const {
    const Window& c = product_.c;
    Matrix addend(c.view().data, product_.y.element_type, c.stride(0), c.stride(c.shape().size() - 1));
    addend.data += product_.AddendOffsetOf(block.matrix * product_.rows + block.top + row) * addend.width;
    return addend.From(0, block.left);
  }

  /// Some rows without gaps: where they lie, or else in the buffer.
  static const void* Consecutive(const Matrix& matrix, int64_t rows, int64_t columns, std::byte* buffer) {
    if (matrix.column_stride == 1 && rows == 1) return matrix.data;
    const int64_t width = matrix.width;
    CopyAxis axes[] = {{rows, matrix.row_stride * width, columns * width},
                       {columns, matrix.column_stride * width, width}};
    StridedCopy(matrix.data, buffer, width, axes);
    return buffer;
  }

  const MatrixProduct& product_;
  const GemmMicrokernel& kernel_;
  const TileConsumer* consumer_;
  const void* narrow_b_;                      ///< The columns of a constant b, if it has few.
  std::optional<PrepackedStrips> prepacked_;  ///< Or else its strips.
  int64_t computed_width_;
  bool widens_;
  std::optional<ThinMethod> thin_;
  int64_t block_columns_;
  int64_t row_blocks_;
  int64_t block_rows_;
  int64_t unit_columns_;
  int64_t units_in_row_;
  bool has_small_matrices_;
};

}  // namespace

void RunGemm(const ops::Context& context, const MatrixProduct& product, const Tensor* prepacked) {
  // So many multiply-adds take about as long as moving one element.
  constexpr double kProductsPerElement = 32;
  if (product.y.size() == 0) return;
  // With few rows, reading b is the cost.
  const double cost = static_cast<double>(product.batch * std::max<int64_t>(product.rows, 16)) *
                      static_cast<double>(product.columns) * static_cast<double>(product.depth + 1) /
                      kProductsPerElement;
  const Team team = context.TeamFor(static_cast<int64_t>(std::min(cost, 0x1p52)), product.y.element_type);
  const GemmMicrokernel& kernel = microkernels::GemmFor(product.y.element_type, context.instruction_set());
  const BlockedProduct blocked(product, kernel, prepacked,
                               product.is_output ? context.Epilogue(product.columns) : nullptr,
                               team.threads());
  team.ForRanges(blocked.units(), [&](int64_t begin, int64_t end) { blocked.Run(begin, end); });
}

}  // namespace opweave::routines
