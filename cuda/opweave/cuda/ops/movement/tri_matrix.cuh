#pragma once

#include "opweave/cuda/templates/fill_triangles.cuh"
#include "opweave/ops/movement/tri_matrix.h"

namespace opweave::ops {

template <class T>
void TriMatrixOp::RunOnCuda(const cuda::Launch& launch, const Attributes& /*attributes*/,
                            const Inputs& inputs, Outputs& outputs) {
  cuda::LaunchFillTriangles<T>(inputs[kValues], outputs.Make(kY), launch);
}

}  // namespace opweave::ops
