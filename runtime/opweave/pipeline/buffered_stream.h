// Streams short rows past the cache. A loop cannot do that itself: where a row ends inside a cache line, its
// streamed and ordinary stores would meet, which costs more than streaming saves.
#pragma once

#include "opweave/pipeline/plan.h"

namespace opweave::runtime {

/// Whether the call has one output, of many short rows without gaps.
bool CanStreamThroughBuffer(const Plan& plan, const LoopCall& call);

/// Runs a few rows at a time into a buffer, from which whole cache lines are streamed.
void StreamThroughBuffer(const Plan& plan, LoopCall call);

}  // namespace opweave::runtime
