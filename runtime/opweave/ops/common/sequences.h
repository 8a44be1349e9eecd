// What the operators on sequences share.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// A position counts from the end if it is negative. `past_end` also allows the one after the last.
size_t PositionIn(const Sequence& sequence, int64_t position, bool past_end = false);

/// The inputs that are given.
Sequence SequenceOf(const Inputs& inputs);

}  // namespace opweave::ops
