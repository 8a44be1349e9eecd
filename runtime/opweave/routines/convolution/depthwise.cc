#include "opweave/routines/convolution/depthwise.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::DepthwiseRow;
using microkernels::DepthwiseSource;
using microkernels::Matrix;

DepthwiseRow DepthwiseRowOf(const Filters& filters, const WindowAxis& across, Interval pixels,
                            Interval channels, int64_t x_stride, const Matrix& y,
                            const microkernels::StoreOptions& store) {
  const FilterStrip strip = filters.Strip(0);
  return {.sources = {},
          .x_stride = x_stride,
          .weight_stride = strip.weights.row_stride,
          .bias = static_cast<const std::byte*>(strip.bias) + channels.begin * y.width,
          .y = y.data,
          .y_stride = y.row_stride,
          .channels = channels.size(),
          .pixels = pixels.size(),
          .first = across.PlaceOf(pixels.begin, 0),
          .width = across.input,
          .taps = across.kernel,
          .stride = across.stride,
          .dilation = across.dilation,
          .store = store};
}

void RunDepthwise(const ops::Context& context, const Convolution& convolution) {
  // A piece of a row has about so many products, and its pixels are a multiple of the microkernel's tile.
  constexpr int64_t kPieceProducts = 256 << 10;
  constexpr int64_t kPieceStep = 7;
  // Each of them loads its input, where those of a matrix product share theirs.
  constexpr double kCostOfProduct = 4;
  const Filters& filters = convolution.filters;
  const WindowAxis& deep = convolution.window.axes[0];
  const WindowAxis& down = convolution.window.axes[1];
  const WindowAxis& across = convolution.window.axes[2];
  const Interval channels{0, filters.outputs()};
  const Matrix weights = filters.Strip(0).weights;
  const auto kernel = microkernels::DepthwiseFor(filters.type(), filters.instruction_set());
  const int64_t pixel_products = filters.taps() * filters.outputs();
  const int64_t pieces =
      DivideUp(across.output, RoundUp(DivideUp(kPieceProducts, pixel_products), kPieceStep));
  const Team team =
      convolution.TeamFor(context, kCostOfProduct * static_cast<double>(convolution.output_pixels()) *
                                       static_cast<double>(pixel_products));
  team.ForRanges(convolution.output_pixels() / across.output * pieces, [&](int64_t begin, int64_t end) {
    const Scratch<DepthwiseSource> sources(deep.kernel * down.kernel);
    for (int64_t unit = begin; unit < end; ++unit) {
      context.CheckStop();
      const int64_t line = unit / pieces;
      const int64_t row = line % down.output;
      const int64_t plane = line / down.output % deep.output;
      const int64_t image = line / down.output / deep.output;
      const Interval planes = deep.TapsOf(plane);
      const Interval rows = down.TapsOf(row);
      size_t count = 0;
      for (int64_t i = planes.begin; i < planes.end && across.input > 0; ++i) {
        for (int64_t j = rows.begin; j < rows.end; ++j) {
          const int64_t input =
              (image * deep.input + deep.PlaceOf(plane, i)) * down.input + down.PlaceOf(row, j);
          sources.data()[count++] = {convolution.x.From(input * across.input).data,
                                     weights.From((i * down.kernel + j) * across.kernel).data};
        }
      }
      const Interval pixels = PartOf(across.output, pieces, unit % pieces, kPieceStep);
      const int64_t first = line * across.output + pixels.begin;
      DepthwiseRow call = DepthwiseRowOf(filters, across, pixels, channels, convolution.x.row_stride,
                                         convolution.y.From(first), convolution.StoringAt(first, 0));
      call.sources = {sources.data(), count};
      kernel(call);
      convolution.Finish({first, first + pixels.size()}, channels);
    }
  });
}

}  // namespace opweave::routines
