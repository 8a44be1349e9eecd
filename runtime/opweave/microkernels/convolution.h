// The microkernel of direct convolution: a GEMM tile with a second depth loop, over the taps of the kernel.
#pragma once

#include "opweave/microkernels/activation.h"

namespace opweave::microkernels {

/// For each row, c = bias + the sum over all segments of (`depth` elements of a) times (as many rows of b).
/// Each element is one chain of multiply-adds in that order, so no way of cutting the work changes a bit.
/// Strides and offsets count elements.
struct ConvolutionStrip {
  /// Where each row of each segment starts, as [segments][rows]. If null, the one segment's rows start at
  /// `a`, and are `a_stride` apart.
  const void* const* a_table = nullptr;
  int64_t a_offset = 0;  ///< Added to each entry of the table.
  const void* a = nullptr;
  int64_t a_stride = 0;
  const void* b = nullptr;             ///< Each row must be readable up to a whole number of vectors.
  int64_t b_stride = 0;                ///< 0 for that number.
  const int64_t* b_offsets = nullptr;  ///< With a table: where each segment starts.
  void* c = nullptr;
  int64_t c_stride = 0;
  const int64_t* c_rows = nullptr;  ///< The row of c that each row goes to, if not its own.
  int64_t rows = 0;
  int64_t segments = 1;
  int64_t depth = 0;
  int64_t columns = 0;         ///< From 1 to `tile_columns`.
  const void* bias = nullptr;  ///< Padded to whole vectors. Null for zeros.
  bool accumulate = false;     ///< Whether c takes the place of the bias.
  StoreOptions store = {};
  const void* next = nullptr;  ///< Memory to prefetch, evenly over the work.
  int64_t next_bytes = 0;
};

struct ConvolutionMicrokernel {
  int64_t lanes;
  int64_t tile_rows;
  int64_t tile_columns;
  void (*multiply)(const ConvolutionStrip&);
  /// One row of a strip keeps few multiply-adds in flight. This takes it through `row_strips` whole strips at
  /// once, whose b and bias are `distance` apart. It takes no table, and does not accumulate.
  void (*multiply_row)(const ConvolutionStrip&, int64_t distance);
  int64_t row_strips;
};

/// For float32 and float64.
const ConvolutionMicrokernel& ConvolutionFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
