#pragma once

#include "opweave/cuda/templates/scatter_into_zeros.cuh"
#include "opweave/ops/movement/scatter_nd_of_shape.h"

namespace opweave::ops {

template <class T>
void ScatterNdOfShapeOp::RunOnCuda(const cuda::Launch& launch, const Attributes& attributes,
                                   const Inputs& inputs, Outputs& outputs) {
  cuda::LaunchScatter<T>(ScatterOptions::From(attributes), inputs[kIndices], inputs[kUpdates],
                         outputs.Make(kY), launch);
}

}  // namespace opweave::ops
