// The operands of a matrix product, broadcast to one batch of matrices.
#pragma once

#include "opweave/base/window.h"

namespace opweave::routines {

/// y = alpha a b + beta c, for each of a batch of matrices.
struct MatrixProduct {
  /// The shapes must be those of a call of NumPy's matmul, and the result dense.
  MatrixProduct(const runtime::TensorView& left, const runtime::TensorView& right,
                const runtime::TensorView& result);

  /// It must broadcast to the result.
  void SetAddend(const runtime::TensorView& addend, float factor);

  /// The elements from the start of an operand to its matrix number `index`.
  int64_t OffsetOf(const runtime::Window& operand, int64_t index) const;

  /// The elements from the start of c to what is added to a row, counted over the whole batch.
  int64_t AddendOffsetOf(int64_t row) const;

  runtime::Window a;  ///< [batch..., rows, depth]
  runtime::Window b;  ///< [batch..., depth, columns]
  runtime::Window c;  ///< [..., columns], if there is an addend.
  bool has_addend = false;
  bool is_output = true;  ///< Whether y is the call's first output, whose tiles go to its epilogue.
  /// Whether an attribute transposes a factor. Unlike its strides, that may choose the order of the sums.
  bool transposes_a = false;
  bool transposes_b = false;
  float alpha = 1;
  float beta = 1;
  runtime::TensorView y;
  size_t batch_rank = 0;
  int64_t batch = 1;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

}  // namespace opweave::routines
