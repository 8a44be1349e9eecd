// Matrix products, blocked for the caches and shared among threads, on any GEMM microkernel.
#pragma once

#include "opweave/base/routine_call.h"
#include "opweave/microkernels/gemm.h"
#include "opweave/routines/matrix_shapes.h"

namespace opweave::routines {

void RunGemm(const runtime::RoutineCall& call, const MatrixProduct& product,
             const microkernels::GemmMicrokernel& kernel);

/// Lays a constant right factor out as its strips, one after the other.
runtime::Tensor PrepackWeights(const runtime::Window& b, const microkernels::GemmMicrokernel& kernel);

}  // namespace opweave::routines
