#include "opweave/ops/image/resize.h"

#include "opweave/ops/common/resizing.h"

namespace opweave::ops {
namespace {

Resizing ReadResizing(const ResizeOp::Attributes& attributes, const Inputs& inputs) {
  const routines::ResizeOptions options{
      .filter = static_cast<microkernels::Filter>(attributes.mode),
      .transform = static_cast<routines::CoordinateTransform>(attributes.coordinate_transformation_mode),
      .rounding = static_cast<routines::NearestRounding>(attributes.nearest_mode),
      .cubic_coefficient = attributes.cubic_coeff_a,
      .antialias = attributes.antialias,
      .exclude_outside = attributes.exclude_outside,
      .extrapolation_value = attributes.extrapolation_value};
  Resizing resizing(inputs, options, attributes.channels_last, attributes.axes);
  // Before opset 13, an input that is not wanted is given empty.
  const int64_t scales = ListLength(inputs, ResizeOp::kScales);
  const int64_t sizes = ListLength(inputs, ResizeOp::kSizes);
  if (scales > 0 && sizes > 0) Fail("scales and sizes cannot both be given");
  if (!inputs.Has(ResizeOp::kScales) && !inputs.Has(ResizeOp::kSizes))
    Fail("either scales or sizes must be given");
  if (sizes > 0 || !inputs.Has(ResizeOp::kScales)) {
    resizing.SetSizes(ResizeOp::kSizes, static_cast<AspectRatioPolicy>(attributes.keep_aspect_ratio_policy));
  } else if (scales > 0 || sizes == 0) {
    resizing.SetScales(ResizeOp::kScales);
  }
  if (options.transform == routines::CoordinateTransform::kTfCropAndResize)
    resizing.SetRegion(ResizeOp::kRoi);
  return resizing;
}

}  // namespace

void ResizeOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ReadResizing(attributes, inputs).Describe(outputs);
}

void ResizeOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  ReadResizing(attributes, inputs).Run(context, outputs);
}

}  // namespace opweave::ops
