// Runs the blocks of a plan, on one thread or many.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/elementwise/plan.h"

namespace opweave::runtime {

/// Prefetching slows a loop down on data that fits in the second-level caches.
inline constexpr int64_t kPrefetchMinBytes = int64_t{8} << 20;

/// How many shares a call of this size is cut into: 1 to stay on the calling thread, or a multiple of the
/// threads.
int64_t TaskCount(int64_t bytes, const CpuTuning& tuning, const Executor* executor);

/// Plans and runs a pass. With no executor it stays on the calling thread.
void RunPass(const Pass& pass, const CpuTuning& tuning, Executor* executor);

}  // namespace opweave::runtime
