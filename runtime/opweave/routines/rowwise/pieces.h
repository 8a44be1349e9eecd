#pragma once

#include <cstddef>

#include "opweave/rowwise/program.h"

namespace opweave::routines {

/// Folds `pieces` runs of `count` totals each into the first, in their order, with floats in float64. With no
/// piece, that gets the fold's identity.
void FoldPieces(rowwise::Fold fold, int32_t element_type, std::byte* totals, int64_t pieces, int64_t count);

}  // namespace opweave::routines
