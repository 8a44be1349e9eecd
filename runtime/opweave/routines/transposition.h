// Copies that turn a batch of matrices, as those between the layouts of images do.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/base/tensor_view.h"

namespace opweave::routines {

/// CopyView, with the widest vectors where it transposes.
void CopyTransposing(const runtime::TensorView& source, const runtime::TensorView& target,
                     runtime::InstructionSet instruction_set, runtime::Team team);

}  // namespace opweave::routines
