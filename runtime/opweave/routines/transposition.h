// Copies that transpose a batch of matrices, as those between the layouts of images do.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/base/tensor_view.h"
#include "opweave/microkernels/matrix.h"

namespace opweave::routines {

/// CopyView, with the widest vectors where it transposes.
void CopyTransposing(const runtime::TensorView& source, const runtime::TensorView& target,
                     runtime::InstructionSet instruction_set, runtime::Team team);

/// The same for one block, on this thread.
void CopyTransposing(const microkernels::Matrix& source, const microkernels::Matrix& target, int64_t rows,
                     int64_t columns, runtime::InstructionSet instruction_set);

}  // namespace opweave::routines
