#include "opweave/ops/ml/array_feature_extractor.h"

#include "opweave/ops/common/gathering.h"

namespace opweave::ops {

void ArrayFeatureExtractorOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                    OutputFacts& outputs) {
  const Dims dims = inputs[kX].shape();
  const size_t axis = NormalAxis(-1, dims.size());
  FixedShape shape;
  (axis == 0 ? shape.Append(1) : shape.Append(dims.first(axis))).Append(CountOf(inputs[kIndices].shape()));
  outputs.Set(kY, inputs[kX].element_type, shape.view());
}

void ArrayFeatureExtractorOp::Run(const Context& context, const Attributes& /*attributes*/,
                                  const Inputs& inputs, Outputs& outputs) {
  GatherAlong(context, inputs[kX], inputs[kIndices], inputs[kX].rank - 1, outputs);
}

}  // namespace opweave::ops
