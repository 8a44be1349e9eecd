#include "opweave/routines/thin_products.h"

#include <algorithm>
#include <numeric>

#include "opweave/base/interruption.h"
#include "opweave/base/strided_copy.h"
#include "opweave/memory/scratch.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::GemmAxpys;
using microkernels::GemmMicrokernel;
using microkernels::Matrix;

/// Some rows of `depth` consecutive elements: where they lie if they are so, and otherwise a copy.
class ConsecutiveRows {
 public:
  ConsecutiveRows(const GemmMicrokernel& kernel, const Matrix& matrix, int64_t rows, int64_t depth)
      : kernel_(kernel),
        matrix_(matrix),
        rows_(rows),
        stride_(matrix.column_stride == 1 ? 0
                                          : RoundUp(std::min(depth, kDotDepth), kernel.lanes) + kernel.lanes),
        copy_(rows * stride_ * matrix.width) {}

  Matrix Part(int64_t front, int64_t depth) const {
    if (stride_ == 0) return matrix_.From(0, front);
    kernel_.prepack(matrix_.From(0, front), rows_, depth, copy_.data(), stride_);
    return {copy_.data(), matrix_.type, stride_};
  }

 private:
  const GemmMicrokernel& kernel_;
  Matrix matrix_;
  int64_t rows_;
  int64_t stride_;
  ScratchBytes copy_;
};

template <bool kIsLone>
void MultiplyAsDots(const GemmMicrokernel& kernel, const ThinBlock& block) {
  const ConsecutiveRows rows(kernel, block.a, block.rows, block.depth);
  const ConsecutiveRows columns(kernel, block.b.Transposed(), block.columns, block.depth);
  for (int64_t front = 0; front < block.depth;) {
    // The last part takes in a rest that is less than a vector.
    const int64_t depth = block.depth - front < kDotDepth + kernel.lanes ? block.depth - front : kDotDepth;
    const Matrix a = rows.Part(front, depth);
    const Matrix b = columns.Part(front, depth);
    if (block.rows >= block.columns) {
      kernel.dots({a, b, block.totals, block.rows, block.columns, depth, front > 0, kIsLone});
    } else {
      kernel.dots({b, a, block.totals.Transposed(), block.columns, block.rows, depth, front > 0});
    }
    front += depth;
    if (front < block.depth) Interruption::Check();
  }
}

void AddUpRightFactor(const GemmMicrokernel& kernel, const ThinBlock& block) {
  for (int64_t front = 0; front < block.depth; front += kStripDepth) {
    if (front > 0) Interruption::Check();
    kernel.axpys({block.a.From(0, front), block.b.From(front), block.totals, block.rows,
                  std::min(kStripDepth, block.depth - front), block.columns, front > 0});
  }
}

/// Computes the transposed product, whose right factor is a.
void AddUpLeftFactor(const GemmMicrokernel& kernel, const ThinBlock& block) {
  const int64_t width = block.totals.width;
  const ScratchBytes transposed(block.rows * block.columns * width);
  AddUpRightFactor(kernel, {block.b.Transposed(), block.a.Transposed(),
                            Matrix(transposed.data(), block.totals.type, block.rows), block.columns,
                            block.depth, block.rows});
  CopyAxis axes[] = {{block.columns, block.rows * width, width},
                     {block.rows, width, block.totals.row_stride * width}};
  StridedCopy(transposed.data(), block.totals.data, width, axes);
}

/// Each dot product ends with a sum across the lanes, which only enough depth pays for. A tile takes all of a
/// few columns in the time of one.
int64_t LeastDepthOfDots(const GemmMicrokernel& kernel, int64_t columns) {
  if (columns == 1) return kernel.least_dot_depth;
  const bool has_quick_tiles = kernel.tile_rows >= 4;
  return std::max(kernel.lanes, has_quick_tiles && columns > 2 ? 8 * columns : 0);
}

/// Long runs of b are read fastest, so its rows are cut only as far as the threads and the totals need.
int64_t ColumnsOfAxpys(const MatrixProduct& product, const GemmMicrokernel& kernel, int64_t threads) {
  const int64_t step = 2 * kernel.lanes;
  const int64_t even_parts = product.batch < 4 * threads ? threads / std::gcd(threads, product.batch) : 1;
  const int64_t most_columns = GemmAxpys::kMostElements / product.rows / step * step;
  const int64_t least_parts = DivideUp(product.columns, most_columns);
  return RoundUp(DivideUp(product.columns, RoundUp(least_parts, even_parts)), step);
}

}  // namespace

std::optional<ThinMethod> ThinMethodFor(const MatrixProduct& product, const Matrix& a, const Matrix& b,
                                        const GemmMicrokernel& kernel, int64_t threads) {
  constexpr int64_t kLongestAxpy = 1536;
  constexpr int64_t kDotColumns = 384;
  const int64_t rows = product.rows;
  const int64_t depth = product.depth;
  const int64_t columns = product.columns;
  if (depth == 0) return std::nullopt;
  const int64_t shortest_axpy = 8 * kernel.lanes;
  const int64_t rows_per_thread = RoundUp(DivideUp(rows, DivideUp(threads, product.batch)), kernel.lanes);
  if (columns <= kNarrowColumns && depth >= LeastDepthOfDots(kernel, columns) &&
      (!product.transposes_a || rows < shortest_axpy)) {
    const int64_t block_rows = RoundUp(std::clamp<int64_t>((1 << 16) / depth, 128, 2048), 4);
    return ThinMethod{rows * columns == 1 ? MultiplyAsDots<true> : MultiplyAsDots<false>,
                      std::min(block_rows, rows_per_thread), kDotColumns, true};
  }
  if (product.transposes_b && rows <= 8 && depth >= 4 * kernel.lanes)
    return ThinMethod{MultiplyAsDots<false>, rows, kDotColumns, true};
  if (b.column_stride == 1 && columns >= shortest_axpy) {
    if (rows <= 6) {
      return ThinMethod{.multiply = AddUpRightFactor,
                        .block_rows = rows,
                        .block_columns = ColumnsOfAxpys(product, kernel, threads),
                        .keeps_blocks_whole = true};
    }
    if (depth <= 4) return ThinMethod{AddUpRightFactor, std::max<int64_t>(4096 / columns, 8), kLongestAxpy};
  }
  if (a.row_stride == 1 && rows >= shortest_axpy && columns <= std::min<int64_t>(12, kernel.tile_columns)) {
    const int64_t most_rows = std::min(kLongestAxpy, GemmAxpys::kMostElements / columns) & -kernel.lanes;
    return ThinMethod{AddUpLeftFactor, std::min(most_rows, rows_per_thread), kDotColumns};
  }
  return std::nullopt;
}

}  // namespace opweave::routines
