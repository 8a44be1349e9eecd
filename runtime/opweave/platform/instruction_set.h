#pragma once

#include <string_view>
#include <vector>

#include "opweave/base/operator_row.h"

namespace opweave::platform {

using runtime::InstructionSet;

/// "baseline", "avx2", "avx512" or "neon".
std::string_view InstructionSetName(InstructionSet instruction_set);

/// The sets that this processor can run, from the baseline to the widest.
std::vector<InstructionSet> SupportedInstructionSets();

/// The widest supported set, or the one that the environment variable OPWEAVE_INSTRUCTION_SET names.
InstructionSet DefaultInstructionSet();

}  // namespace opweave::platform
