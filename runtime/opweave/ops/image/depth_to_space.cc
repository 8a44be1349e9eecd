#include "opweave/ops/image/depth_to_space.h"

#include "opweave/ops/common/pixel_blocks.h"

namespace opweave::ops {

void DepthToSpaceOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  PixelBlocks(attributes, inputs, PixelBlocks::Direction::kToSpace).Describe(outputs);
}

void DepthToSpaceOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  PixelBlocks(attributes, inputs, PixelBlocks::Direction::kToSpace).Run(context, outputs);
}

}  // namespace opweave::ops
