// The GEMM microkernels: one for each element type and instruction set. A driver needs only this header.
#pragma once

#include "opweave/base/operator_row.h"
#include "opweave/microkernels/matrix.h"

namespace opweave::microkernels {

/// c = a b, or c += a b, for a strip of b that is at most one tile wide. All three have the microkernel's
/// `computed_type`, and strides count its elements. No size may be 0.
struct GemmStrip {
  const void* a;
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const void* b;  ///< Each row must be readable up to a whole number of vectors.
  int64_t b_stride;
  void* c;
  int64_t c_stride;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool accumulate;
  const void* next = nullptr;  ///< Memory to prefetch, evenly over the work.
  int64_t next_bytes = 0;
};

/// c[i, j] = many[i] . few[j], or += that. Both are rows of `depth` consecutive elements of the operands' own
/// type, and `depth` is at least `least_dot_depth`. c has the computed type.
struct GemmDots {
  Matrix many;
  Matrix few;
  Matrix c;
  int64_t many_count;
  int64_t few_count;
  int64_t depth;
  bool accumulate;
  /// Whether c is the only element of its whole product. Others are summed in one order, whatever their tile.
  bool is_lone = false;
};

/// c = a b, or c += a b, where b is read along its rows. a and b have the operands' own type, and c the
/// computed one. The rows of b and c are consecutive.
struct GemmAxpys {
  /// If it accumulates, c has at most this many elements.
  static constexpr int64_t kMostElements = 4608;

  Matrix a;
  Matrix b;
  Matrix c;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool accumulate;
};

/// y = alpha totals + beta addend, for one row. `totals` has the computed type, and may be `y`.
struct GemmEpilogue {
  const void* totals;
  const void* addend;  ///< Null if there is none.
  void* y;
  int64_t columns;
  float alpha;
  float beta;
};

/// Copies a block into dense rows that start `stride` elements apart. Each is padded with zeros to a whole
/// number of vectors.
using Packer = void (*)(const Matrix& block, int64_t rows, int64_t columns, void* to, int64_t stride);

/// No microkernel's tile is wider.
inline constexpr int64_t kMaxTileBytes = 192;

struct GemmMicrokernel {
  /// What `multiply` reads and sums: float32 for 16-bit floats, and otherwise the operands' own type.
  runtime::ElementType computed_type;
  int64_t lanes;  ///< The elements of a vector; a power of two.
  /// The block of c that stays in registers. Its columns are a whole number of vectors.
  int64_t tile_rows;
  int64_t tile_columns;
  int64_t least_dot_depth;  ///< At most one vector.

  /// Each element is summed in the order of the depth, so its bits do not depend on the tile that it falls
  /// in.
  void (*multiply)(const GemmStrip&);
  /// The same for a b of the operands' own type, which it widens in registers. That suits a few rows.
  void (*multiply_stored)(const GemmStrip&);
  /// Gives the same bits as `multiply`.
  void (*axpys)(const GemmAxpys&);
  /// Has a sum for each lane, so its bits differ from those of `multiply`.
  void (*dots)(const GemmDots&);
  Packer pack;     ///< From the operands' type to the computed one.
  Packer prepack;  ///< Keeps the operands' type, for weights that are packed once.
  /// For integers it is exact if alpha and beta are whole, and otherwise goes through float64.
  void (*finish)(const GemmEpilogue&);
};

/// For operands of any type of number.
const GemmMicrokernel& GemmFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
