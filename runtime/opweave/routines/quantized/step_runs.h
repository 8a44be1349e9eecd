// Orders 8-bit weights for a processor whose products of bytes add up in 16 bits. Trained weights are mostly
// far below their largest, so that many steps can share such a sum without any input overflowing it.
#pragma once

#include <vector>

#include "opweave/microkernels/quantized_products.h"

namespace opweave::routines {

struct StripInRuns {
  std::vector<int8_t> weights;
  std::vector<microkernels::StepRun> runs;
};

/// `weights` is [segments][steps][width][4]. A step that could overflow even alone is taken twice, with half
/// of its weights each time. Runs of one length come together, so that the processor predicts their ends.
StripInRuns CutIntoRuns(const int8_t* weights, int64_t segments, int64_t steps, int64_t width);

}  // namespace opweave::routines
