// Matrix products with few rows, few columns or little depth. Reading or writing the large matrix is their
// cost, so they take it in the order that it lies.
#pragma once

#include <optional>

#include "opweave/microkernels/gemm.h"
#include "opweave/routines/matrix_shapes.h"

namespace opweave::routines {

/// Sums in the order of the depth are split at multiples of this, whatever the threads. A shallower strip of
/// b would stay in the first-level cache, but that gains less than adding up its partial sums costs.
inline constexpr int64_t kStripDepth = 384;

/// Dot products are split at multiples of this.
inline constexpr int64_t kDotDepth = 2048;

/// With at most so many columns, each element of the result is a dot product.
inline constexpr int64_t kNarrowColumns = 4;

/// totals = a b. The totals have the microkernel's computed type, and consecutive rows.
struct ThinBlock {
  microkernels::Matrix a;
  microkernels::Matrix b;
  microkernels::Matrix totals;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

struct ThinMethod {
  void (*multiply)(const microkernels::GemmMicrokernel&, const ThinBlock&);
  /// The largest block that it takes.
  int64_t block_rows;
  int64_t block_columns;
  bool is_dots = false;
  bool keeps_blocks_whole = false;  ///< Threads are not to share the columns of a block.
};

/// None if tiles suit the product. `a` and `b` are its first matrices. Their strides and the threads choose
/// only among methods that give the same bits.
std::optional<ThinMethod> ThinMethodFor(const MatrixProduct& product, const microkernels::Matrix& a,
                                        const microkernels::Matrix& b,
                                        const microkernels::GemmMicrokernel& kernel, int64_t threads);

}  // namespace opweave::routines
