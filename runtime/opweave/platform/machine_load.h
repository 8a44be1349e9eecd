#pragma once

#include <cstdint>

namespace opweave::platform {

/// Whether other work keeps this many threads from each having a CPU to itself. It finds out by running them,
/// for 30 ms on an idle machine and 90 ms on a busy one.
bool IsTooBusyFor(uint32_t threads);

}  // namespace opweave::platform
