#include "opweave/routines/convolution/driver.h"

#include "opweave/routines/convolution/depthwise.h"
#include "opweave/routines/convolution/direct.h"
#include "opweave/routines/convolution/winograd.h"
#include "opweave/routines/staging.h"

namespace opweave::routines {
namespace {

/// A view of an image as [batch, spatial..., channels].
runtime::Window WithChannelsLast(const runtime::TensorView& image, bool is_so_already) {
  runtime::Window window(image);
  for (size_t axis = 1; !is_so_already && axis + 1 < image.rank; ++axis) window.Swap(axis, axis + 1);
  return window;
}

}  // namespace

void Convolve(const ops::Context& context, const Convolution& convolution) {
  if (convolution.filters.is_depthwise()) return RunDepthwise(context, convolution);
  if (SuitsWinograd(convolution)) return RunWinograd(context, convolution);
  RunDirect(context, convolution);
}

void RunConvolution(const ops::Context& context, Convolution convolution, const Images& images) {
  const Filters& filters = convolution.filters;
  const runtime::InstructionSet instruction_set = filters.instruction_set();
  const runtime::Window target = WithChannelsLast(images.y, images.are_channels_last);
  const Staged y(target.view());
  {
    const Staged x(WithChannelsLast(images.x, images.are_channels_last).view(), instruction_set,
                   context.TeamFor(images.x));
    const Staged residual(WithChannelsLast(images.residual, images.are_channels_last).view(), instruction_set,
                          context.TeamFor(images.y));
    convolution.batch = images.x.dims[0];
    convolution.x = {x.data(), filters.type(), filters.inputs()};
    convolution.y = {y.data(), filters.type(), filters.outputs()};
    convolution.residual = {residual.data(), filters.type(), filters.outputs()};
    if (images.are_channels_last && !y.is_copy()) convolution.consumer = context.Epilogue(filters.outputs());
    Convolve(context, convolution);
  }
  y.CopyTo(target.view(), instruction_set, context.TeamFor(images.y));
}

}  // namespace opweave::routines
