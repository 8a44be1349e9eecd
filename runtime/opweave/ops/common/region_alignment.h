// What the versions of RoiAlign share. The inputs are the images, the regions and the image of each.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

struct AlignmentOptions {
  template <class Attributes>
  static AlignmentOptions From(const Attributes& attributes, bool shifts_half_pixel) {
    return {attributes.output_height,
            attributes.output_width,
            attributes.sampling_ratio,
            attributes.spatial_scale,
            attributes.mode == Attributes::Mode::kMax,
            shifts_half_pixel};
  }

  int64_t rows;
  int64_t columns;
  int64_t sampling_ratio;
  float spatial_scale;
  bool takes_max;
  bool shifts_half_pixel;
};

void InferAlignedRegions(const AlignmentOptions& options, const Inputs& inputs, OutputFacts& outputs);
void AlignRegions(const Context& context, const AlignmentOptions& options, const Inputs& inputs,
                  Outputs& outputs);

}  // namespace opweave::ops
