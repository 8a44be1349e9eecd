// Constant right factors of a product, laid out once for the GEMM microkernel.
#pragma once

#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"
#include "opweave/base/window.h"
#include "opweave/microkernels/matrix.h"

namespace opweave::routines {

/// Lays a constant right factor out as its strips, or its few columns, one after the other. If it
/// `is_disposable`, a large one is given back to the system piece by piece, so that it is never held twice.
runtime::Tensor PrepackWeights(const runtime::Window& b, runtime::InstructionSet instruction_set,
                               bool is_disposable);

/// One column of what PrepackWeights gave for a factor of this depth.
runtime::Window PrepackedColumn(const runtime::Tensor& packed, int64_t depth, int64_t column);

/// What PrepackWeights gives for more than kNarrowColumns columns: strips, each with all its rows in order.
class PrepackedStrips {
 public:
  explicit PrepackedStrips(const runtime::Tensor& packed);

  /// From this row of the strip that starts at this column.
  microkernels::Matrix At(int64_t row, int64_t column) const { return strips_.From(row, column * depth_); }

  /// The bytes of so many rows from `first` onward, which may go on into later strips.
  std::span<const std::byte> Rows(const std::byte* first, int64_t rows) const;

  /// What to prefetch while `rows` rows are read `passes` times, if those after them come next. It is as much
  /// as is read, so that memory is evenly busy.
  std::span<const std::byte> Ahead(const std::byte* first, int64_t rows, int64_t passes) const;

 private:
  int64_t row_bytes() const { return strips_.row_stride * strips_.width; }

  microkernels::Matrix strips_;
  int64_t depth_;
  const std::byte* end_;
};

}  // namespace opweave::routines
