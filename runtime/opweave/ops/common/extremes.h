// The positions of the greatest or least elements along an axis.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

void InferExtremes(const TensorView& data, int64_t axis, bool keepdims, OutputFacts& outputs);

/// NaN beats every number. Of equal elements the first wins, or the last with `takes_last`.
void FindExtremes(const Context& context, const TensorView& data, int64_t axis, bool least, bool takes_last,
                  const TensorView& target);

}  // namespace opweave::ops
