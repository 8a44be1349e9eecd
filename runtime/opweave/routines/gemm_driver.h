// Matrix products, blocked for the caches and shared among threads, on any GEMM microkernel.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/matrix_shapes.h"

namespace opweave::routines {

/// `prepacked` is null, or stands in for the elements of b.
void RunGemm(const ops::Context& context, const MatrixProduct& product, const runtime::Tensor* prepacked);

/// Lays a constant right factor out as its strips, or its few columns, one after the other. If it
/// `is_disposable`, a large one is given back to the system piece by piece, so that it is never held twice.
runtime::Tensor PrepackWeights(const runtime::Window& b, runtime::InstructionSet instruction_set,
                               bool is_disposable);

/// One column of what PrepackWeights gave for a factor of this depth.
runtime::Window PrepackedColumn(const runtime::Tensor& packed, int64_t depth, int64_t column);

}  // namespace opweave::routines
