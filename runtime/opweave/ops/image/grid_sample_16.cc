#include "opweave/ops/image/grid_sample_16.h"

#include "opweave/ops/common/grid_sampling.h"

namespace opweave::ops {

void GridSample16Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferGridSampling(GridOptions::From(attributes), inputs, outputs);
}

void GridSample16Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  SampleGrid(context, GridOptions::From(attributes), inputs, outputs);
}

}  // namespace opweave::ops
