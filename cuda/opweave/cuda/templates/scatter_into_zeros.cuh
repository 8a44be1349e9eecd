// Scatters slices into a tensor of zeros, in index order, accumulating in float32.
#pragma once

#include "opweave/cuda/launch.cuh"
#include "opweave/templates/rules.h"

namespace opweave::cuda {

/// The current device's flag for an index that was out of range.
int* IndexErrorFlag();

/// Waits for the stream, and then reads and clears a flag on the device.
bool TakeFlag(int* flag, cudaStream_t stream);

/// Defined for float, Float16 and Bfloat16.
template <class T>
void Scatter(const runtime::TemplateCall& call, const runtime::ScatterOptions& options, const Launch& launch);

template <class Attributes, class In, class Out>
void ScatterIntoZeros(const runtime::TemplateCall& call, const Launch& launch) {
  Scatter<Out>(call, runtime::ScatterOptions::From(Attributes::From(call.attributes)), launch);
}

}  // namespace opweave::cuda
