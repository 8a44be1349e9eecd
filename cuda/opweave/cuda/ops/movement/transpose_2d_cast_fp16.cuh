#pragma once

#include "opweave/cuda/templates/transpose_cast.cuh"
#include "opweave/ops/movement/transpose_2d_cast_fp16.h"

namespace opweave::ops {

template <class T>
void Transpose2dCastFp16Op::RunOnCuda(const cuda::Launch& launch, const Attributes& /*attributes*/,
                                      const Inputs& inputs, Outputs& outputs) {
  cuda::LaunchTransposeCast<T, Float16>(inputs[kX], outputs.Make(kY), launch);
}

}  // namespace opweave::ops
