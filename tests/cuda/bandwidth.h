#pragma once

#include <cstdint>
#include <span>

#include "cuda/device_runner.h"

namespace opweave::testing {

/// Prints the bytes per second that each variant moves in a call of about that many bytes, and their share
/// of a device-to-device copy of as many. Each of `tunings` adds a column with the share under it. A variant
/// that fails gets its error in place of the figures; the result is whether none did.
bool PrintBandwidths(std::span<const VariantReference> variants, const TestStream& stream, int64_t bytes,
                     std::span<const runtime::CudaTuning> tunings);

}  // namespace opweave::testing
