// Loads the libraries that `opweave build` makes. Loading one runs its code, so trust it as you would a
// program.
#pragma once

#include <filesystem>
#include <vector>

#include "opweave/base/operator_row.h"

namespace opweave::runtime {

/// The rows of a library, which stays loaded for good. Throws for a file that is no such library, that a
/// newer release built, or that has changed since this process opened it.
const std::vector<const OperatorRow*>& OpenOperatorLibrary(const std::filesystem::path& path);

/// Also registers the rows, once, for later nodes and sessions. Throws if one of them is there already.
const std::vector<const OperatorRow*>& LoadOperatorLibrary(const std::filesystem::path& path);

/// Whether the dispatch table gives just these rows for their operators.
bool Serves(const std::vector<const OperatorRow*>& rows);

/// Registers the rows in place of any user's operators of the same names. Kernels and sessions that exist
/// keep their code.
const std::vector<const OperatorRow*>& RedefineOperators(const std::filesystem::path& path);

}  // namespace opweave::runtime
