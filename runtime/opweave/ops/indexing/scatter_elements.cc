#include "opweave/ops/indexing/scatter_elements.h"

#include "opweave/ops/common/indices.h"
#include "opweave/ops/common/scattering.h"

namespace opweave::ops {

void ScatterElementsOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ElementIndices::CheckShapes(inputs[kData].shape(), inputs[kIndices].shape(), attributes.axis);
  CheckUpdates(inputs[kUpdates], inputs[kIndices].shape(), MergeOf(attributes.reduction));
  outputs.Set(kOutput, inputs[kData].element_type, inputs[kData].shape());
}

void ScatterElementsOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                            Outputs& outputs) {
  const ElementIndices indices(context, inputs[kData], inputs[kIndices], attributes.axis);
  const Runs runs(context, inputs[kIndices].size(), 1);
  indices.ForEach([&runs](int64_t at, int64_t position) { runs.starts[at] = position; });
  ScatterRuns(context, runs, inputs[kUpdates], MergeOf(attributes.reduction),
              outputs.MakeFrom(kOutput, kData));
}

}  // namespace opweave::ops
