// Transposes with the widest vectors.
#pragma once

#include "opweave/base/operator_row.h"
#include "opweave/microkernels/matrix.h"

namespace opweave::microkernels {

/// A block has at least this many rows and columns.
inline constexpr int64_t kLeastTransposed = 16;

/// Each row of a block of 32-bit elements becomes a column of the target.
void TransposeWords(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns,
                    runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
