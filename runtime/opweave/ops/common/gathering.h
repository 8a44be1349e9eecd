// Copies the runs of elements that indices name.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/ops/common/indices.h"

namespace opweave::ops {

/// Copies the runs of each of `blocks` blocks of the data, end to end.
void CopyRuns(const Context& context, const TensorView& data, const Runs& runs, int64_t blocks,
              const TensorView& target);

/// Makes the first output of the positions along an axis that the indices name.
void GatherAlong(const Context& context, const TensorView& data, const TensorView& indices, size_t axis,
                 Outputs& outputs);

}  // namespace opweave::ops
