#pragma once

#include <span>

#include "opweave/rowwise/sweep_call.h"

namespace opweave::routines {

/// Runs a row formula on the CPU, with a loop for each of its sweeps.
void RunRowFormula(runtime::RoutineCall& call, std::span<const rowwise::SweepLoop> loops);

/// Runs the one of a formula's routines that is for the call's common type of float.
void RunMixingFloats(runtime::RoutineCall& call, runtime::Routine own, runtime::Routine in_float32,
                     runtime::Routine in_float64);

}  // namespace opweave::routines
