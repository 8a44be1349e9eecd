#include "opweave/ops/common/rotary_tables.h"

namespace opweave::ops {

void RotaryTables::Check(const Inputs& inputs, size_t cosines, int64_t head_size) {
  const Dims shape = inputs[cosines].shape();
  if (shape.size() != 2 || !MayEqual(inputs[cosines + 1].shape(), shape) ||
      (IsKnown(head_size) && shape[1] > head_size / 2))
    Fail("cos_cache ", DimsText(shape), " and sin_cache ", DimsText(inputs[cosines + 1].shape()),
         " must both be [positions, pairs], for heads of size ", head_size);
}

RotaryTables::RotaryTables(const Context& context, const Inputs& inputs, size_t cosines, int64_t pairs,
                           bool is_interleaved)
    : context_(context), cosines_(inputs[cosines]), sines_(inputs[cosines + 1]), pairs_(pairs) {
  const auto& kernels = microkernels::RotationFor(cosines_.element_type, context.instruction_set());
  rotate_ = is_interleaved ? kernels.neighbours : kernels.halves;
}

void RotaryTables::Require(int64_t first, int64_t count) const {
  if (count > 0 && (first < 0 || first > cosines_.dims[0] - count))
    Fail("cos_cache has ", cosines_.dims[0], " positions, too few for ", count, " from position ", first);
}

}  // namespace opweave::ops
