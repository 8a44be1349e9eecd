#include "opweave/routines/recurrence/weights.h"

#include <cstring>

#include "opweave/base/strided_copy.h"
#include "opweave/routines/staging.h"

namespace opweave::routines {

using namespace runtime;

RecurrentWeights::RecurrentWeights(const RecurrentTensors& tensors, int64_t direction,
                                   InstructionSet instruction_set)
    : instruction_set_(instruction_set),
      kernels_(&microkernels::RecurrenceFor(ComputedType(tensors.of_state.element_type), instruction_set)),
      hidden_(tensors.of_state.dims[2]),
      of_input_(InBlocks(Window(tensors.of_input).Select(0, direction).Repeat(2, 1).view()).view(),
                BiasOf(tensors, direction, 0).view(), 1, false, instruction_set) {
  const int64_t units = kernels_->block_units;
  const int64_t strips = of_input_.outputs() / units;
  const Tensor weights =
      InBlocks(Window(tensors.of_state).Select(0, direction).view()).Reshaped({strips, units, hidden_});
  of_state_ = Tensor(weights.element_type(), {strips, 1 + hidden_, units});
  CopyView(BiasOf(tensors, direction, 1).Reshaped({strips, units}).view(),
           Window(of_state_.view()).Select(1, 0).view());
  CopyView(Window(weights.view()).Swap(1, 2).view(), Window(of_state_.view()).Narrow(1, 1, hidden_).view());
  if (tensors.peepholes.element_type != kUndefinedType)
    peepholes_ = InBlocks(Window(tensors.peepholes).Select(0, direction).view());
}

Tensor RecurrentWeights::InBlocks(const TensorView& rows) const {
  const int64_t units = kernels_->block_units;
  const int64_t gates = rows.dims[0] / hidden_;
  Shape shape(rows.shape().begin(), rows.shape().end());
  shape[0] = blocks() * gates * units;
  Tensor packed(ComputedType(rows.element_type), shape);
  if (packed.size() == 0) return packed;
  Clear(packed.view());
  const Staged dense(rows, instruction_set_, {});
  const auto row_bytes = static_cast<int64_t>(packed.size_bytes()) / shape[0];
  for (int64_t strip = 0; strip < blocks() * gates; ++strip) {
    const int64_t first = strip / gates * units;
    std::memcpy(packed.view().bytes() + strip * units * row_bytes,
                dense.data() + (strip % gates * hidden_ + first) * row_bytes,
                std::min(units, hidden_ - first) * row_bytes);
  }
  return packed;
}

Tensor RecurrentWeights::BiasOf(const RecurrentTensors& tensors, int64_t direction, int64_t half) const {
  const int64_t length = tensors.of_state.dims[1];
  if (tensors.biases.element_type == kUndefinedType)
    return InBlocks(Window(Zero(tensors.of_state.element_type).view()).Repeat(0, length).view());
  return InBlocks(Window(tensors.biases).Select(0, direction).Narrow(0, half * length, length).view());
}

}  // namespace opweave::routines
