#pragma once

#include <cstdint>
#include <span>

#include "cuda/device_runner.h"

namespace opweave::testing {

/// Prints the bytes per second that each variant moves with that many output elements, as a share of a
/// device-to-device copy of as many bytes.
void PrintBandwidths(std::span<const VariantReference> variants, const TestStream& stream, int64_t elements);

}  // namespace opweave::testing
