#include "opweave/ops/image/roi_align_10.h"

#include "opweave/ops/common/region_alignment.h"

namespace opweave::ops {

void RoiAlign10Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferAlignedRegions(AlignmentOptions::From(attributes, /*shifts_half_pixel=*/false), inputs, outputs);
}

void RoiAlign10Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                       Outputs& outputs) {
  AlignRegions(context, AlignmentOptions::From(attributes, /*shifts_half_pixel=*/false), inputs, outputs);
}

}  // namespace opweave::ops
