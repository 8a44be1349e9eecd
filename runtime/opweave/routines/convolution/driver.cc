#include "opweave/routines/convolution/driver.h"

#include "opweave/routines/convolution/choice.h"
#include "opweave/routines/convolution/depthwise.h"
#include "opweave/routines/convolution/direct.h"
#include "opweave/routines/convolution/planar.h"
#include "opweave/routines/convolution/scattered.h"
#include "opweave/routines/convolution/tapwise.h"
#include "opweave/routines/convolution/winograd.h"
#include "opweave/routines/staging.h"

namespace opweave::routines {
namespace {

void RunBy(Algorithm algorithm, const ops::Context& context, const Convolution& convolution) {
  switch (algorithm) {
    case Algorithm::kDirect:
      return RunDirect(context, convolution);
    case Algorithm::kTapwise:
      return RunTapwise(context, convolution);
    case Algorithm::kWinograd:
      return RunWinograd(context, convolution);
    case Algorithm::kDepthwise:
      return RunDepthwise(context, convolution);
    case Algorithm::kDepthwiseOnPlanes:
      return RunDepthwiseOnPlanes(context, convolution);
    case Algorithm::kPlanar:
      return RunPlanar(context, convolution);
    case Algorithm::kScattered:
      return RunScattered(context, convolution);
  }
}

/// A kernel of one tap with a stride is pointwise on the pixels that it reads. If the planes are so small
/// that copying those first pays, this returns a view of them and changes the window to match.
runtime::Window TakeStrideIntoView(Convolution& convolution, const Images& images) {
  constexpr int64_t kMostPlanePixels = 64;
  runtime::Window x(images.x);
  SlidingWindow& window = convolution.window;
  if (convolution.is_transposed || images.are_channels_last || window.taps() != 1 ||
      std::ranges::any_of(window.axes, IsPadded) ||
      window.axes[1].output * window.axes[2].output > kMostPlanePixels)
    return x;
  for (size_t axis = 0; axis < window.rank; ++axis) {
    const int64_t pixels = window[axis].output;
    x.Narrow(axis + 2, 0, pixels, pixels > 1 ? window[axis].stride : 1);
    window[axis] = {.input = pixels, .output = pixels};
  }
  return x;
}

}  // namespace

void RunConvolution(const ops::Context& context, Convolution convolution, const Images& images) {
  const runtime::Window source = TakeStrideIntoView(convolution, images);
  const Filters& filters = convolution.filters;
  const runtime::InstructionSet instruction_set = filters.instruction_set();
  convolution.window = Simplified(convolution.window);
  convolution.batch = images.x.dims[0];
  convolution.x.type = convolution.y.type = filters.type();
  const Algorithm algorithm = AlgorithmFor(convolution, images.are_channels_last);
  const bool is_planar = !NeedsChannelsLast(algorithm);
  const bool transposes = is_planar == images.are_channels_last;
  const auto arranged = [&](const runtime::TensorView& image) {
    runtime::Window window(image);
    for (size_t axis = 1; transposes && axis + 1 < image.rank; ++axis)
      window.Swap(is_planar ? image.rank - 1 : axis, is_planar ? axis : axis + 1);
    return window;
  };
  const runtime::Window target = arranged(images.y);
  const Staged y(target.view());
  {
    const Staged x(arranged(source.view()).view(), instruction_set, context.TeamFor(source.view()));
    const Staged residual(arranged(images.residual).view(), instruction_set, context.TeamFor(images.y));
    const int64_t y_stride = is_planar ? convolution.window.output_pixels() : filters.outputs();
    convolution.x = {x.data(), filters.type(),
                     is_planar ? convolution.window.input_pixels() : filters.inputs()};
    convolution.y = {y.data(), filters.type(), y_stride};
    convolution.residual = {residual.data(), filters.type(), y_stride};
    if (images.is_output && !transposes && !y.is_copy()) convolution.consumer = context.Epilogue(y_stride);
    RunBy(algorithm, context, convolution);
  }
  y.CopyTo(target.view(), instruction_set, context.TeamFor(images.y));
}

}  // namespace opweave::routines
