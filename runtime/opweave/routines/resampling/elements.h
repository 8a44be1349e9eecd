// Moves elements of any type into and out of the type in which they are interpolated.
#pragma once

#include "opweave/microkernels/resampling.h"
#include "opweave/op/context.h"
#include "opweave/routines/floats.h"

namespace opweave::routines {

/// float32 if that holds every value with bits to spare, and otherwise float64.
runtime::ElementType InterpolatedType(int32_t element_type);

/// How a float becomes an integer. Both ways saturate.
enum class ToInteger { kTruncate, kRoundToEven };

/// Copies a block whose columns are consecutive. The types are equal, or both floats, or an integer and its
/// InterpolatedType.
void ConvertBlock(const ops::Context& context, const microkernels::Matrix& source,
                  const microkernels::Matrix& target, int64_t rows, int64_t columns,
                  ToInteger rounding = ToInteger::kTruncate);

/// The `pick` microkernel, for every type. An element outside is 0 or the empty string.
void PickElements(const ops::Context& context, const microkernels::Resampling& job);

}  // namespace opweave::routines
