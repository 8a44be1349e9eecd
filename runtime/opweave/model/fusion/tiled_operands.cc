#include "opweave/model/fusion/tiled_operands.h"

#include "opweave/base/window.h"

namespace opweave::runtime {

void TiledOperands::Measure(std::span<const TensorView> operands, Dims shape) {
  operands_ = operands;
  shape_ = shape;
  const size_t last = shape.size() - 1;
  outer_axes_ = last;
  while (outer_axes_ > 0 && shape[outer_axes_ - 1] == 1) --outer_axes_;
  strides_.clear();
  for (const TensorView& operand : operands) {
    const Window whole = Window(operand).BroadcastTo(shape);
    for (size_t axis = 0; axis < last; ++axis) strides_.push_back(whole.stride(axis));
    strides_.push_back(outer_axes_ > 0 ? whole.stride(outer_axes_ - 1) : 0);
    strides_.push_back(whole.stride(last));
  }
  const auto continues_run = [&](size_t axis) {
    for (size_t operand = 0; operand < operands.size() && shape[axis] != 1; ++operand) {
      if (StridesOf(operand)[axis] != StridesOf(operand)[last] * even_rows_) return false;
    }
    return true;
  };
  for (even_rows_ = 1; outer_axes_ > 0 && continues_run(outer_axes_ - 1);) even_rows_ *= shape[--outer_axes_];
}

TensorView TiledOperands::Part(size_t operand, int64_t top, int64_t left, const int64_t (&lengths)[2]) const {
  const int64_t* strides = StridesOf(operand);
  const int64_t* within_run = strides + shape_.size() - 1;
  int64_t offset = top % even_rows_ * within_run[0] + left * within_run[1];
  int64_t run = top / even_rows_;
  for (size_t axis = outer_axes_; axis-- > 0; run /= shape_[axis])
    offset += run % shape_[axis] * strides[axis];
  const TensorView& whole = operands_[operand];
  return {whole.bytes() + offset * static_cast<int64_t>(ElementSize(whole.element_type)),
          lengths,
          within_run,
          2,
          whole.element_type,
          Device::kCpu};
}

}  // namespace opweave::runtime
