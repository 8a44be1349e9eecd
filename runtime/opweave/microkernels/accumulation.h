// Adds a block of floats into totals.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// The elements of a row are consecutive. Strides are in bytes.
struct Accumulation {
  /// Adds each column's sum to its total. The totals are consecutive.
  void (*add_columns)(const std::byte* block, int64_t row_stride, std::byte* totals, int64_t rows,
                      int64_t columns);
  /// Adds each row's sum to its total.
  void (*add_rows)(const std::byte* block, int64_t row_stride, std::byte* totals, int64_t total_stride,
                   int64_t rows, int64_t columns);
};

/// `width` is that of float32 or of float64.
const Accumulation& AccumulationFor(int64_t width, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
