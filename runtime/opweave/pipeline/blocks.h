// Runs the blocks of a plan, on one thread or many.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/pipeline/plan.h"

namespace opweave::runtime {

/// Prefetching slows a loop down on data that fits in the second-level caches.
inline constexpr int64_t kPrefetchMinBytes = int64_t{8} << 20;

/// Plans and runs a pass. With no executor it stays on the calling thread.
void RunPass(const Pass& pass, const CpuTuning& tuning, Executor* executor);

}  // namespace opweave::runtime
