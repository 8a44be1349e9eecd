#include "opweave/ops/image/space_to_depth.h"

#include "opweave/ops/common/pixel_blocks.h"

namespace opweave::ops {

void SpaceToDepthOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  PixelBlocks(attributes, inputs, PixelBlocks::Direction::kToDepth).Describe(outputs);
}

void SpaceToDepthOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  PixelBlocks(attributes, inputs, PixelBlocks::Direction::kToDepth).Run(context, outputs);
}

}  // namespace opweave::ops
