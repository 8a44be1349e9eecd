#include "opweave/ops/image/roi_align.h"

#include "opweave/ops/common/region_alignment.h"

namespace opweave::ops {
namespace {

AlignmentOptions AlignmentOf(const RoiAlignOp::Attributes& attributes) {
  using Transform = RoiAlignOp::Attributes::CoordinateTransformationMode;
  return AlignmentOptions::From(attributes,
                                attributes.coordinate_transformation_mode == Transform::kHalfPixel);
}

}  // namespace

void RoiAlignOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferAlignedRegions(AlignmentOf(attributes), inputs, outputs);
}

void RoiAlignOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                     Outputs& outputs) {
  AlignRegions(context, AlignmentOf(attributes), inputs, outputs);
}

}  // namespace opweave::ops
