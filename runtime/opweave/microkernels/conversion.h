// Converts runs of floats to another type, rounding once.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// Strides are in bytes.
using ConversionMicrokernel = void (*)(const std::byte* source, int64_t source_stride, std::byte* target,
                                       int64_t target_stride, int64_t count);

/// For two different types of float.
ConversionMicrokernel ConversionFor(int32_t from, int32_t to, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
