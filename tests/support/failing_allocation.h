// allocation_test.cc replaces operator new, for all the tests that are linked with it.
#pragma once

#include <cstdint>

namespace opweave::testing {

/// Counts down, and the allocation that finds it at 0 fails.
inline thread_local int64_t allocations_until_failure = -1;

}  // namespace opweave::testing
