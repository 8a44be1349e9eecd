#include "opweave/ops/indexing/scatter_nd.h"

#include "opweave/ops/common/indices.h"
#include "opweave/ops/common/scattering.h"

namespace opweave::ops {

void ScatterNdOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (SliceIndices::HasKnownRows(inputs[kIndices])) {
    const SliceIndices slices(inputs[kData], inputs[kIndices], 0);
    CheckUpdates(inputs[kUpdates], slices.shape().view(), MergeOf(attributes.reduction));
  }
  outputs.Set(kOutput, inputs[kData].element_type, inputs[kData].shape());
}

void ScatterNdOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                      Outputs& outputs) {
  const SliceIndices slices(inputs[kData], inputs[kIndices], 0);
  const Runs runs(context, slices.count(), slices.slice_length());
  slices.Locate(context, runs);
  ScatterRuns(context, runs, inputs[kUpdates], MergeOf(attributes.reduction),
              outputs.MakeFrom(kOutput, kData));
}

}  // namespace opweave::ops
