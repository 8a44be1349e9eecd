#include "opweave/ops/shape/flatten.h"

namespace opweave::ops {

void FlattenOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims dims = inputs[kInput].shape();
  const bool is_at_end = attributes.axis == static_cast<int64_t>(dims.size());
  const size_t cut = is_at_end ? dims.size() : NormalAxis(attributes.axis, dims.size());
  const int64_t shape[] = {CountOf(dims.first(cut)), CountOf(dims.subspan(cut))};
  outputs.Set(kOutput, inputs[kInput].element_type, shape);
}

void FlattenOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                    Outputs& outputs) {
  outputs.Share(kOutput, kInput);
}

}  // namespace opweave::ops
