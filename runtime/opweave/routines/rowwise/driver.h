#pragma once

#include <span>

#include "opweave/rowwise/sweep_call.h"

namespace opweave::routines {

/// Runs a row formula on the CPU, with a loop for each of its sweeps.
void RunRowFormula(runtime::RoutineCall& call, std::span<const rowwise::SweepLoop> loops);

}  // namespace opweave::routines
