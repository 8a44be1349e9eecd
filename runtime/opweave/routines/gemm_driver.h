// Matrix products, blocked for the caches and shared among threads, on any GEMM microkernel.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/matrix_shapes.h"

namespace opweave::routines {

/// `prepacked` is null, or stands in for the elements of b.
void RunGemm(const ops::Context& context, const MatrixProduct& product, const runtime::Tensor* prepacked);

}  // namespace opweave::routines
