#include "opweave/ops/indexing/gather_nd.h"

#include "opweave/ops/common/gathering.h"
#include "opweave/ops/common/indices.h"

namespace opweave::ops {

void GatherNdOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (!SliceIndices::HasKnownRows(inputs[kIndices])) return;
  const SliceIndices slices(inputs[kData], inputs[kIndices], attributes.batch_dims);
  outputs.Set(kOutput, inputs[kData].element_type, slices.shape().view());
}

void GatherNdOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                     Outputs& outputs) {
  const SliceIndices slices(inputs[kData], inputs[kIndices], attributes.batch_dims);
  const Runs runs(context, slices.count(), slices.slice_length());
  slices.Locate(context, runs);
  CopyRuns(context, inputs[kData], runs, 1, outputs.Make(kOutput));
}

}  // namespace opweave::ops
