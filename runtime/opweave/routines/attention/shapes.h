// The shapes of attention's operands. Their lengths may be unknown, as op/dims.h describes.
#pragma once

#include <array>

#include "opweave/op/dims.h"

namespace opweave::routines {

/// [batch, heads, length, size]
using HeadsShape = std::array<int64_t, 4>;

/// Splits the last axis of [batch, length, heads * size]. A shape of rank 4 stays as it is.
HeadsShape ShapeAsHeads(runtime::Dims shape, const char* name, int64_t heads, const char* heads_name);

/// The shape of the result. Throws unless the operands can go together.
HeadsShape InferAttention(runtime::Dims q, runtime::Dims k, runtime::Dims v, int32_t softmax_precision);

}  // namespace opweave::routines
