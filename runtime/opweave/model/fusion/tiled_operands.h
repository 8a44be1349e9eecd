#pragma once

#include <span>
#include <vector>

#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// Finds the parts of broadcast operands that lie under a tile of a result. A row is along its last axis.
class TiledOperands {
 public:
  /// Both arguments must outlive the calls of Part.
  void Measure(std::span<const TensorView> operands, Dims shape);

  /// The rows come in runs of this many, through which every operand steps evenly.
  int64_t even_rows() const { return even_rows_; }

  /// The matrix with these `lengths` that starts at this row and column. It must stay within one run.
  TensorView Part(size_t operand, int64_t top, int64_t left, const int64_t (&lengths)[2]) const;

 private:
  const int64_t* StridesOf(size_t operand) const { return strides_.data() + operand * (shape_.size() + 1); }

  std::span<const TensorView> operands_;
  Dims shape_;
  int64_t even_rows_ = 1;
  size_t outer_axes_ = 0;  ///< How many come before those of a run.
  /// For each operand: a stride for each axis but the last, and then those of a run's rows and of a column.
  std::vector<int64_t> strides_;
};

}  // namespace opweave::runtime
