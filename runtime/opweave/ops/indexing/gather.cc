#include "opweave/ops/indexing/gather.h"

#include "opweave/ops/common/gathering.h"

namespace opweave::ops {

void GatherOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims dims = inputs[kData].shape();
  const size_t axis = NormalAxis(attributes.axis, dims.size());
  FixedShape shape;
  shape.Append(dims.first(axis)).Append(inputs[kIndices].shape()).Append(dims.subspan(axis + 1));
  outputs.Set(kOutput, inputs[kData].element_type, shape.view());
}

void GatherOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  const TensorView& data = inputs[kData];
  GatherAlong(context, data, inputs[kIndices], NormalAxis(attributes.axis, data.rank), outputs);
}

}  // namespace opweave::ops
