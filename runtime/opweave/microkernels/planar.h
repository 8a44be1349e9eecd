// The microkernels of convolution with a lane for each pixel. Strides and offsets count elements.
#pragma once

#include <span>

#include "opweave/base/shape.h"
#include "opweave/microkernels/activation.h"

namespace opweave::microkernels {

/// Where one tap finds its first channel: in x, and among the rows of the weights.
struct PlanarTap {
  int64_t offset;
  int64_t weight_row;
};

/// y(output, pixel) = bias + the sum over the taps and their channels of weight times x, in that order. These
/// are the bits that a ConvolutionStrip gives.
struct PlanarProduct {
  std::span<const PlanarTap> taps;
  int64_t channels;
  const void* x;
  int64_t x_stride;     ///< Between channels.
  const void* weights;  ///< A row for each channel of each tap, and a column for each output.
  int64_t weight_stride;
  const void* bias;  ///< Null for zeros.
  void* y;
  int64_t y_stride;  ///< Between outputs.
  int64_t outputs;
  int64_t pixels;           ///< A vector at least.
  bool accumulate = false;  ///< Whether y takes the place of the bias.
  StoreOptions store = {};
  /// If not null, the totals are whole numbers in float32. y gets them as int32, each plus its output's
  /// entry.
  const int32_t* integer_offsets = nullptr;
};

/// One axis of a LineCopy. Positions outside `begin` to `end` are padding, and become 0.
struct CopiedAxis {
  int64_t count;
  int64_t begin;
  int64_t end;
  int64_t x_stride;
};

/// Copies lines of some channels, so that each follows the one before. A vector of zeros ends each channel.
struct LineCopy {
  const void* x;  ///< Of the target's type; or int8 or uint8, which become float32 less `zero`.
  int32_t type;
  float zero;
  int64_t size;   ///< Any of so many elements of x may be read.
  int64_t first;  ///< Where the first column of the first line lies, even if it is padding.
  int64_t channels;
  int64_t x_stride;
  CopiedAxis lines;
  CopiedAxis columns;
  void* to;
  int64_t to_stride;  ///< Between channels. It leaves room for two vectors after the lines.
};

/// to(tap, line, column) = x(line, column * step + tap), for four taps or more.
struct PatchCopy {
  const void* x;
  int64_t lines;
  int64_t x_stride;  ///< Between lines.
  int64_t columns;
  int64_t step;
  int64_t taps;
  void* to;
  int64_t pitch;  ///< Between the lines of `to`.
  int64_t tap_stride;
};

/// y(line, column * phases + phase) = totals(phase, line, column). Only a single phase takes StoreOptions.
/// Each line of the totals must be readable up to a whole number of vectors.
struct LineStore {
  const void* totals;
  int64_t pitch;  ///< Between lines of the totals.
  int64_t phases;
  int64_t phase_stride;
  int64_t lines;
  int64_t width;  ///< Of a line of y.
  void* y;
  int64_t y_stride;
  StoreOptions store = {};
};

struct PlanarMicrokernels {
  /// Between channels of so many elements, and two spare vectors. An odd number of vectors apart, they do not
  /// compete for a set of the cache.
  int64_t StrideFor(int64_t elements) const { return runtime::RoundUp(elements + lanes, 2 * lanes) + lanes; }

  int64_t lanes;
  int64_t tile_outputs;
  void (*multiply)(const PlanarProduct&);
  void (*copy_lines)(const LineCopy&);
  void (*copy_patches)(const PatchCopy&);
  void (*store_lines)(const LineStore&);
};

/// For float32 and float64.
const PlanarMicrokernels& PlanarFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
