// Checks of how the CUDA backend behaves, beyond its kernels' results. Each throws Error if it fails.
#pragma once

#include "cuda/device_runner.h"

namespace opweave::testing {

void CheckBadIndexIsSkippedAndFlagged(const TestStream& stream);

/// As an operator library runs in ONNX Runtime, which cannot read the flag.
void CheckBadIndexThrowsForAHost(const TestStream& stream);

/// Work for device 1 must leave the thread without a context on device 0, and must follow device 1's stream.
void CheckASecondDevice();

void CheckMoreThanTwoToTheThirtyOneElements(const TestStream& stream);

}  // namespace opweave::testing
