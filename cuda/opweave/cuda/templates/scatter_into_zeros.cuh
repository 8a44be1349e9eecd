// Scatters slices into a tensor of zeros, in index order, accumulating in float32.
#pragma once

#include "opweave/cuda/launch.cuh"
#include "opweave/op/movement.h"
#include "opweave/op/template_inference.h"

namespace opweave::cuda {

/// The current device's flag for an index that was out of range.
int* IndexErrorFlag();

/// Waits for the stream, and then reads and clears a flag on the device.
bool TakeFlag(int* flag, cudaStream_t stream);

/// Defined for float, Float16 and Bfloat16.
template <class T>
void LaunchScatter(const ops::ScatterOptions& options, const runtime::TensorView& indices,
                   const runtime::TensorView& updates, const runtime::TensorView& y, const Launch& launch);

/// The template that a user's spec names.
template <class Attributes, class In, class Out>
void ScatterIntoZeros(runtime::RoutineCall& call, const Launch& launch) {
  LaunchScatter<Out>(ops::ScatterOptions::From(Attributes::From(call.attributes())), call.input(1),
                     call.input(2), ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>), launch);
}

}  // namespace opweave::cuda
