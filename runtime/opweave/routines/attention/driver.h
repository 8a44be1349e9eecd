// The attention operators. Each call takes the quickest path that its modifiers allow.
#pragma once

#include "opweave/base/routine_call.h"

namespace opweave::routines {

void RunFlexAttention(runtime::RoutineCall& call, runtime::InstructionSet instruction_set);
void RunStandardAttention(runtime::RoutineCall& call, runtime::InstructionSet instruction_set);

}  // namespace opweave::routines
