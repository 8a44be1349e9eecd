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

/// What an x86 processor can run, given its features under the names that compilers use.
std::vector<InstructionSet> X86InstructionSets(const std::vector<std::string_view>& features);

}  // namespace opweave::platform
