// Convolutions of 8-bit integers, with exact totals. A matrix product is one with a single tap.
#pragma once

#include "opweave/microkernels/quantization.h"
#include "opweave/routines/convolution/problem.h"
#include "opweave/routines/quantized/integer_filters.h"

namespace opweave::routines {

/// Bytes that lie as the result does, and have its type. Each byte y of the result becomes
/// saturate(round(y * y_factor + z * z_factor + shift)).
struct IntegerResidual {
  const void* z = nullptr;
  float y_factor = 0;
  float z_factor = 0;
  float shift = 0;
};

/// Each list is dense, and has one element or one for each output channel. It may have no type.
struct IntegerScales {
  runtime::TensorView of_weights = {};  ///< Floats, which multiply the totals.
  float of_input = 1;                   ///< So does this.
  float of_output = 1;                  ///< It divides them.
  int32_t output_zero = 0;
  runtime::TensorView bias = {};  ///< An int32 is added before the scales, and a float after them.
  IntegerResidual residual = {};  ///< Not for a depthwise convolution.
};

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

/// If it GivesBytes: where and how to store its results, from this pixel and these channels.
microkernels::ByteResults BytesOf(const IntegerConvolution& convolution,
                                  const microkernels::Rescaling& rescaling, int64_t pixel, Interval channels);

void RunIntegerConvolution(const ops::Context& context, const IntegerConvolution& convolution);

}  // namespace opweave::routines
