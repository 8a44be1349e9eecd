#pragma once

#include "opweave/base/strided_copy.h"

namespace opweave::routines {

/// Copies a block between its place and a loop's slot, in either direction. `axes` may be in any order.
void CopyBlock(const std::byte* source, std::byte* target, int64_t width, std::span<runtime::CopyAxis> axes,
               runtime::InstructionSet instruction_set);

/// The same between two types of float.
void ConvertBlock(const std::byte* source, int32_t source_type, std::byte* target, int32_t target_type,
                  std::span<runtime::CopyAxis> axes, runtime::InstructionSet instruction_set);

/// Adds a block of float32 or float64 into a target, whose strides are 0 along the axes to sum.
void AddBlock(const std::byte* source, std::byte* target, int64_t width, std::span<runtime::CopyAxis> axes,
              runtime::InstructionSet instruction_set);

}  // namespace opweave::routines
