// Integer products that would not repay packing a whole right factor: those of few rows, of little depth, or
// of many small matrices. The factor is read as it lies, or packed a strip at a time.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/matrix_shapes.h"
#include "opweave/routines/quantized/column_lists.h"

namespace opweave::routines {

/// Each zero point is one value, or has no type.
struct SmallIntegerProducts {
  const MatrixProduct& product;
  runtime::TensorView a_zero;
  runtime::TensorView b_zero;
  const IntegerScales& scales;
};

bool SuitsSmallProducts(const SmallIntegerProducts& products, runtime::InstructionSet instruction_set);

/// Whether even a constant factor of this size is better left as it lies.
bool IsTooShallowToPack(int64_t depth, int64_t columns, runtime::InstructionSet instruction_set);

void RunSmallProducts(const ops::Context& context, const SmallIntegerProducts& products);

}  // namespace opweave::routines
