#pragma once

#include <sched.h>

#include <optional>

namespace opweave::platform {

/// The CPUs that the calling thread may run on. An OpenMP runtime that binds its threads (OMP_PROC_BIND) also
/// pins the thread that loaded it, which should not confine our threads; the result is then all the CPUs that
/// it chose from. Nothing if the system does not tell.
std::optional<cpu_set_t> ProcessAffinity();

}  // namespace opweave::platform
