#include "opweave/routines/quantized/integer_depthwise.h"

#include <cstring>

#include "opweave/routines/convolution/depthwise.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::DepthwiseSource;
using microkernels::Matrix;

namespace {

/// These pixels of some rows of the batch.
void ConvolveInFloats(const ops::Context& context, const IntegerConvolution& convolution,
                      const microkernels::Rescaling& rescaling, Interval lines, Interval pixels) {
  const Filters& filters = *convolution.filters.as_floats();  // NOLINT(bugprone-unchecked-optional-access)
  const auto& [deep, down, across] = convolution.window.axes;
  const int64_t channels = filters.outputs();
  const auto& conversions = microkernels::QuantizationFor(context.instruction_set());
  const auto kernel = microkernels::DepthwiseFor(kFloat32, context.instruction_set());
  const Matrix weights = filters.Strip(0).weights;
  const float one = 1;
  const auto zero = static_cast<float>(ByteAt(convolution.x_zeros));
  const Interval inputs = across.InputsOf(pixels);
  const int64_t row_elements = inputs.size() * channels;
  // The latest rows of the input, widened, and which those are.
  const int64_t ring_rows = std::min(down.extent(), down.input);
  const int64_t slots = std::min(deep.kernel, deep.input) * ring_rows;
  const Scratch<float> ring(slots * row_elements);
  const Scratch<int64_t> buffered_rows(slots);
  std::fill_n(buffered_rows.data(), slots, -1);
  const Scratch<float> memory(pixels.size() * weights.row_stride);
  const Matrix totals = Matrix::Of(memory.data(), weights.row_stride);
  const Scratch<DepthwiseSource> sources(deep.kernel * down.kernel);
  microkernels::DepthwiseRow call =
      DepthwiseRowOf(filters, across, pixels, {0, channels}, channels, totals, {});
  call.first -= inputs.begin;
  call.width = inputs.size();
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    context.CheckStop();
    const int64_t out_row = line % down.output;
    const int64_t out_plane = line / down.output % deep.output;
    const int64_t image = line / down.output / deep.output;
    const Interval planes = inputs.size() > 0 ? deep.TapsOf(out_plane) : Interval{0, 0};
    const Interval rows = down.TapsOf(out_row);
    size_t count = 0;
    for (int64_t i = planes.begin; i < planes.end; ++i) {
      for (int64_t j = rows.begin; j < rows.end; ++j) {
        const int64_t row = (image * deep.input + deep.PlaceOf(out_plane, i)) * down.input + down.PlaceOf(out_row, j);
        const int64_t slot = (i - planes.begin) * ring_rows + row % ring_rows;
        float* widened = ring.data() + slot * row_elements;
        if (std::exchange(buffered_rows[slot], row) != row)
          conversions.dequantize(convolution.x.From(row * across.input + inputs.begin).data, convolution.x.type,
                                 row_elements, {&one, &zero}, widened);
        sources[count++] = {widened, weights.From((i * down.kernel + j) * across.kernel).data};
      }
    }
    call.sources = {sources.data(), count};
    kernel(call);
    const int64_t first = line * across.output + pixels.begin;
    conversions.rescale(totals, pixels.size(), channels, rescaling.From(first, 0));
    if (convolution.consumer != nullptr) convolution.consumer->Take(first, 0, pixels.size(), channels);
  }
}

}  // namespace

bool IsDepthwiseInFloats(const IntegerConvolution& convolution) {
  const WindowAxis& across = convolution.window.axes[2];
  return convolution.filters.is_depthwise_in_floats() &&
         (convolution.filters.as_depthwise_bytes().empty() || !GivesBytes(convolution) ||
          across.dilation > 1 || across.stride > 2);
}

void RunDepthwiseInBytes(const ops::Context& context, const IntegerConvolution& convolution,
                         const microkernels::Rescaling& rescaling) {
  const microkernels::QuantizedMicrokernels& kernels = convolution.filters.kernels();
  const WindowAxis& down = convolution.window.axes[1];
  const WindowAxis& across = convolution.window.axes[2];
  const int64_t channels = convolution.filters.outputs();
  const int64_t length = RoundUp(channels, 4 * kernels.lanes);
  const Scratch<int32_t> offsets(length);
  const Scratch<float> scales(length);
  std::fill_n(offsets.data(), length, 0);
  std::fill_n(scales.data(), length, 0.0F);
  // Four neighbours stay together, and the lists have spare elements at their ends.
  for (int64_t channel = 0; channel < channels; channel += 4) {
    const int64_t place = microkernels::DepthwisePlaceOf(channel, kernels.lanes);
    std::memcpy(&offsets[place], rescaling.offsets + channel, 4 * sizeof(int32_t));
    std::memcpy(&scales[place], rescaling.scales + channel, 4 * sizeof(float));
  }
  const microkernels::Rescaling reordered{rescaling.y, offsets.data(), scales.data(), nullptr,
                                          rescaling.zero};
  const auto zero = static_cast<uint8_t>(ByteAt(convolution.x_zeros));
  const Scratch<uint8_t> padding(across.input * channels);
  std::fill_n(padding.data(), across.input * channels, zero);
  const int64_t rows = convolution.batch * down.output;
  context.TeamFor(rows * across.output * channels, kInt16).ForRanges(rows, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      context.CheckStop();
      const auto row_of = [&](int64_t tap) {
        const int64_t row = down.PlaceOf(line % down.output, tap);
        return row >= 0 && row < down.input
                   ? convolution.x.From((line / down.output * down.input + row) * across.input).as<uint8_t>()
                   : padding.data();
      };
      StripResults results(reordered, line * across.output);
      results.MoveTo({0, channels});
      kernels.convolve_depthwise({.rows = {row_of(0), row_of(1), row_of(2)},
                                  .weights = convolution.filters.as_depthwise_bytes().data(),
                                  .inputs = across.input,
                                  .outputs = across.output,
                                  .stride = across.stride,
                                  .pad_before = across.pad_before,
                                  .padding = zero,
                                  .flips = convolution.x.type != kernels.left_type,
                                  .results = *results.bytes()});
      if (convolution.consumer != nullptr)
        convolution.consumer->Take(line * across.output, 0, across.output, channels);
    }
  });
}

void RunDepthwiseInFloats(const ops::Context& context, const IntegerConvolution& convolution,
                          const microkernels::Rescaling& rescaling) {
  // A piece of a row, widened, stays in the cache.
  constexpr int64_t kPieceElements = 16 << 10;
  const WindowAxis& across = convolution.window.axes[2];
  const int64_t channels = convolution.filters.outputs();
  // Neighbouring pieces both widen the inputs that they share.
  const int64_t piece_inputs = std::max(kPieceElements / channels, 8 * across.extent());
  const int64_t pieces = std::clamp<int64_t>(DivideUp(across.input, piece_inputs), 1, across.output);
  const int64_t rows = convolution.batch * convolution.window.output_pixels() / across.output;
  // Each of the inputs is widened, however few outputs there are.
  const int64_t pixels = std::max(rows * across.output, convolution.batch * convolution.window.input_pixels() / 2);
  Team team = context.TeamFor(pixels * channels, kFloat32);
  team.tasks = std::min(team.tasks, 2 * team.threads());
  team.ForRanges(pieces * rows, [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin / rows; piece * rows < end; ++piece) {
      ConvolveInFloats(context, convolution, rescaling,
                       {std::max<int64_t>(begin - piece * rows, 0), std::min(end - piece * rows, rows)},
                       PartOf(across.output, pieces, piece));
    }
  });
}

}  // namespace opweave::routines
