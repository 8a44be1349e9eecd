// What the versions of GridSample share. The inputs are the images and the grid.
#pragma once

#include "opweave/microkernels/resampling.h"
#include "opweave/op/contract.h"

namespace opweave::ops {

struct GridOptions {
  /// A spec lists the modes in the order of Filter.
  template <class Attributes>
  static GridOptions From(const Attributes& attributes) {
    using microkernels::Padding;
    Padding padding = attributes.align_corners ? Padding::kMirrorAtCentre : Padding::kMirrorAtEdge;
    if (attributes.padding_mode == Attributes::PaddingMode::kZeros) padding = Padding::kZeros;
    if (attributes.padding_mode == Attributes::PaddingMode::kBorder) padding = Padding::kBorder;
    return {static_cast<microkernels::Filter>(attributes.mode), padding, attributes.align_corners};
  }

  microkernels::Filter filter;
  microkernels::Padding padding;
  bool align_corners;
};

void InferGridSampling(const GridOptions& options, const Inputs& inputs, OutputFacts& outputs);
void SampleGrid(const Context& context, const GridOptions& options, const Inputs& inputs, Outputs& outputs);

}  // namespace opweave::ops
