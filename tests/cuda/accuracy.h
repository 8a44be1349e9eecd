#pragma once

#include "cuda/device_runner.h"

namespace opweave::testing {

/// Prints the largest error of each approximation on the device, and throws if one is past its bound. float64
/// is sampled, against the host's long double. float32 is held to the device's float64, at every value unless
/// `small` is set.
void CheckApproximations(const TestStream& stream, bool small);

}  // namespace opweave::testing
