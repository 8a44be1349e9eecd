// The operands of a matrix product, checked and lined up.
#pragma once

#include "opweave/base/routine_call.h"
#include "opweave/base/window.h"

namespace opweave::routines {

/// y = alpha a b + beta c, for each of a batch of matrices.
struct MatrixProduct {
  /// With `is_affine`, the call is Gemm's: it has an addend and attributes. Otherwise it is NumPy's matmul.
  MatrixProduct(runtime::RoutineCall& call, bool is_affine);

  /// The elements from the start of an operand to its matrix number `index`.
  int64_t OffsetOf(const runtime::Window& operand, int64_t index) const;

  /// The elements from the start of c to what is added to a row, counted over the whole batch.
  int64_t AddendOffsetOf(int64_t row) const;

  runtime::Window a;  ///< [batch..., rows, depth]
  runtime::Window b;  ///< [batch..., depth, columns]
  runtime::Window c;  ///< [..., columns], if there is an addend.
  bool has_addend = false;
  float alpha = 1;
  float beta = 1;
  runtime::TensorView y;
  size_t batch_rank = 0;
  int64_t batch = 1;
  int64_t rows;
  int64_t depth;
  int64_t columns;

 private:
  void ReadAffine(const runtime::RoutineCall& call);
  runtime::FixedShape LineUpBatches(const runtime::RoutineCall& call);
};

/// Gemm's second input as [depth, columns].
runtime::Window RightFactor(const runtime::TensorView& matrix, const runtime::AttributeValue* attributes);

}  // namespace opweave::routines
