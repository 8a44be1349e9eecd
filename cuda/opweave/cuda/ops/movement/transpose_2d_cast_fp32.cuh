#pragma once

#include "opweave/cuda/templates/transpose_cast.cuh"
#include "opweave/ops/movement/transpose_2d_cast_fp32.h"

namespace opweave::ops {

template <class T>
void Transpose2dCastFp32Op::RunOnCuda(const cuda::Launch& launch, const Attributes& /*attributes*/,
                                      const Inputs& inputs, Outputs& outputs) {
  cuda::LaunchTransposeCast<T, float>(inputs[kX], outputs.Make(kY), launch);
}

}  // namespace opweave::ops
