// Integer products of few rows, whose right factors are not constant. Each strip of a factor is packed and
// used at once, and a batch shares its working memory.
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

bool SuitsSmallProducts(const SmallIntegerProducts& products);

void RunSmallProducts(const ops::Context& context, const SmallIntegerProducts& products);

}  // namespace opweave::routines
