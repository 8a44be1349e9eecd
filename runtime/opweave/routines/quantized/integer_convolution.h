// Convolutions of 8-bit integers, with exact totals. A matrix product is one with a single tap.
#pragma once

#include "opweave/routines/convolution/problem.h"
#include "opweave/routines/quantized/column_lists.h"
#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {

/// The matrices have a row for each pixel of the batch, and those of y are dense. y is int32, float32 or
/// bytes.
struct IntegerConvolution {
  const IntegerFilters& filters;
  SlidingWindow window = {};
  int64_t batch;
  microkernels::Matrix x;
  runtime::TensorView x_zeros;  ///< One, or with a single tap one for each row. It may have no type.
  microkernels::Matrix y;
  IntegerScales scales = {};
  const runtime::TileConsumer* consumer = nullptr;
  /// Whether y lies as [batch, channels, pixels] instead. See WritesChannelsFirst.
  bool is_y_channels_first = false;
};

/// Whether such a convolution can transpose each block of its results to channels-first, while it is in the
/// cache.
bool WritesChannelsFirst(const IntegerFilters& filters, const SlidingWindow& window);

inline bool GivesBytes(const IntegerConvolution& convolution) { return convolution.y.width == 1; }

void RunIntegerConvolution(const ops::Context& context, const IntegerConvolution& convolution);

}  // namespace opweave::routines
