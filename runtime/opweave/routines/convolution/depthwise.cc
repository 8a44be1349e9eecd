#include "opweave/routines/convolution/depthwise.h"

#include "opweave/routines/transposition.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::DepthwiseRow;
using microkernels::DepthwiseSource;
using microkernels::Matrix;

namespace {

/// Rows of outputs, numbered over the batch, and cut into pieces so that a stop is noticed soon.
class DepthwisePieces {
 public:
  /// The matrices start at the first of these channels.
  DepthwisePieces(const Convolution& convolution, Interval channels)
      : convolution_(convolution),
        channels_(channels),
        per_row_(DivideUp(
            convolution.window.axes[2].output,
            RoundUp(DivideUp(kPieceProducts, convolution.filters.taps() * channels.size()), kPieceStep))) {}

  int64_t count() const {
    return convolution_.output_pixels() / convolution_.window.axes[2].output * per_row_;
  }

  void Convolve(int64_t begin, int64_t end) const {
    const Filters& filters = convolution_.filters;
    const auto& [deep, down, across] = convolution_.window.axes;
    const Matrix weights = filters.Strip(0).weights.From(0, channels_.begin);
    const auto kernel = microkernels::DepthwiseFor(filters.type(), filters.instruction_set());
    const Scratch<DepthwiseSource> sources(deep.kernel * down.kernel);
    for (int64_t unit = begin; unit < end; ++unit) {
      Interruption::Check();
      const int64_t line = unit / per_row_;
      const int64_t row = line % down.output;
      const int64_t plane = line / down.output % deep.output;
      const int64_t image = line / down.output / deep.output;
      const Interval planes = deep.TapsOf(plane);
      const Interval rows = down.TapsOf(row);
      size_t listed = 0;
      for (int64_t i = planes.begin; i < planes.end && across.input > 0; ++i) {
        for (int64_t j = rows.begin; j < rows.end; ++j) {
          const int64_t input =
              (image * deep.input + deep.PlaceOf(plane, i)) * down.input + down.PlaceOf(row, j);
          sources[listed++] = {convolution_.x.From(input * across.input).data,
                               weights.From((i * down.kernel + j) * across.kernel).data};
        }
      }
      const Interval pixels = PartOf(across.output, per_row_, unit % per_row_, kPieceStep);
      const int64_t first = line * across.output + pixels.begin;
      DepthwiseRow call = DepthwiseRowOf(filters, across, pixels, channels_, convolution_.x.row_stride,
                                         convolution_.y.From(first), convolution_.StoringAt(first, 0));
      call.sources = {sources.data(), listed};
      kernel(call);
      convolution_.Finish({first, first + pixels.size()}, {0, channels_.size()});
    }
  }

 private:
  /// A piece has about so many products, and its pixels are a multiple of the microkernel's tile.
  static constexpr int64_t kPieceProducts = 256 << 10;
  static constexpr int64_t kPieceStep = 7;

  const Convolution& convolution_;
  Interval channels_;
  int64_t per_row_;
};

Team TeamForDepthwise(const ops::Context& context, const Convolution& convolution) {
  // Each product loads its input, where those of a matrix product share theirs.
  constexpr int64_t kCostOfProduct = 4;
  const Filters& filters = convolution.filters;
  return convolution.TeamFor(
      context, ProductOf(kCostOfProduct, convolution.output_pixels(), filters.taps(), filters.outputs()));
}

/// Some outputs along the outermost axis of one image, whose matrices have a row for each channel.
void ConvolveTransposing(const Convolution& whole, int64_t image, Interval channels, Interval outputs) {
  const Filters& filters = whole.filters;
  const WindowAxis& axis = whole.window[0];
  const Interval inputs = axis.InputsOf(outputs);
  Convolution part{.filters = filters, .window = whole.window, .activation = whole.activation};
  part.window[0].input = inputs.size();
  part.window[0].output = outputs.size();
  part.window[0].pad_before = inputs.begin - axis.PlaceOf(outputs.begin, 0);
  const int64_t x_pixels = part.window.input_pixels();
  const int64_t y_pixels = part.window.output_pixels();
  const int64_t channel = image * filters.outputs() + channels.begin;
  const int64_t first_output = outputs.begin * (y_pixels / outputs.size());
  const bool has_residual = whole.residual.data != nullptr;
  const int64_t stride = SpreadStride(
      RoundUp(channels.size(), channels.size() > filters.kernel().lanes ? filters.kernel().lanes : 1));
  const ScratchBytes memory((x_pixels + (has_residual ? 2 : 1) * y_pixels) * stride * whole.x.width);
  part.x = Matrix(memory.data(), filters.type(), stride);
  part.y = part.x.From(x_pixels);
  const auto copy = [&](const Matrix& from, const Matrix& to, int64_t pixels) {
    CopyTransposing(from, to, channels.size(), pixels, filters.instruction_set());
  };
  if (x_pixels > 0)
    copy(whole.x.From(channel, inputs.begin * (x_pixels / inputs.size())), part.x.Transposed(), x_pixels);
  if (has_residual) {
    part.residual = part.y.From(y_pixels);
    copy(whole.residual.From(channel, first_output), part.residual.Transposed(), y_pixels);
  }
  const DepthwisePieces pieces(part, channels);
  pieces.Convolve(0, pieces.count());
  copy(part.y.Transposed(), whole.y.From(channel, first_output), y_pixels);
  if (whole.consumer != nullptr) whole.consumer->Take(channel, first_output, channels.size(), y_pixels);
}

}  // namespace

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
  const DepthwisePieces pieces(convolution, {0, convolution.filters.outputs()});
  TeamForDepthwise(context, convolution).ForRanges(pieces.count(), [&](int64_t begin, int64_t end) {
    pieces.Convolve(begin, end);
  });
}

void RunDepthwiseOnPlanes(const ops::Context& context, const Convolution& convolution) {
  constexpr int64_t kBlockElements = 32 << 10;
  constexpr int64_t kLineChannels = 16;
  const Team team = TeamForDepthwise(context, convolution);
  const int64_t channels = convolution.filters.outputs();
  const WindowAxis& axis = convolution.window[0];
  const int64_t pixels = convolution.window.input_pixels() + convolution.window.output_pixels();
  const int64_t most_channels = std::max(kBlockElements / pixels / kLineChannels, int64_t{1}) * kLineChannels;
  // The last block takes what is left over, as few channels would not fill a vector.
  const int64_t lines = std::max<int64_t>(channels / kLineChannels, 1);
  const int64_t blocks = std::min(
      std::max(DivideUp(channels, most_channels), DivideUp(team.threads(), convolution.batch)), lines);
  // Neighbouring bands both transpose the inputs that lie within a kernel of their border.
  const int64_t most_bands =
      DivideUp(axis.output, std::max<int64_t>(6 * (axis.extent() - axis.stride) / axis.stride, 1));
  const int64_t images = convolution.batch * blocks;
  const int64_t bands = std::min(
      RoundUp(DivideUp(pixels * kLineChannels, kBlockElements), images < team.threads() ? team.threads() : 1),
      most_bands);
  team.ForRanges(images * bands, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      const int64_t block = unit / bands % blocks;
      const Interval some = PartOf(lines, blocks, block);
      ConvolveTransposing(
          convolution, unit / bands / blocks,
          {some.begin * kLineChannels, block + 1 < blocks ? some.end * kLineChannels : channels},
          PartOf(axis.output, bands, unit % bands));
    }
  });
}

}  // namespace opweave::routines
