// The inputs of an operator that pools regions of interest: images first, and then a row for each region.
#pragma once

#include <array>

#include "opweave/op/contract.h"

namespace opweave::ops {

/// [regions, channels, rows, columns], after checking that a region has `values` numbers.
std::array<int64_t, 4> PooledRegionsShape(const Inputs& inputs, int64_t values, int64_t rows,
                                          int64_t columns);

/// The row of a region, padded with zeros. Throws for a number that is not finite.
std::array<double, 5> ReadRegion(const Inputs& inputs, int64_t region);

/// Throws unless a region's image is in the batch.
int64_t ImageOfRegion(const Inputs& inputs, int64_t region, double image);

}  // namespace opweave::ops
