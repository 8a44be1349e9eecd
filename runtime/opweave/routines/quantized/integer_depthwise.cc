#include "opweave/routines/quantized/integer_depthwise.h"

#include <cstring>

#include "opweave/routines/convolution/depthwise.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::DepthwiseSource;
using microkernels::Matrix;

namespace {

/// Whether it pays to widen each input once, for all the outputs that read it.
bool SuitsWidenedRows(const IntegerConvolution& convolution) {
  const SlidingWindow& window = convolution.window;
  // A part of a vector of bytes is slow to load.
  return convolution.filters.outputs() < convolution.filters.kernels().lanes ||
         ProductOf(window.output_pixels(), window.taps()) > ProductOf(2, window.input_pixels());
}

/// The latest rows of the input, widened to float32, and which those are.
class WidenedRows {
 public:
  WidenedRows(const IntegerConvolution& convolution, Interval columns, InstructionSet instruction_set)
      : convolution_(convolution),
        conversions_(microkernels::QuantizationFor(instruction_set)),
        columns_(columns),
        zero_(static_cast<float>(ByteAt(convolution.x_zeros))),
        stride_(SpreadStride(convolution.filters.outputs())),
        ring_rows_(std::min(convolution.window.axes[1].extent(), convolution.window.axes[1].input)),
        slots_(std::min(convolution.window.axes[0].kernel, convolution.window.axes[0].input) * ring_rows_),
        memory_(slots_ * columns.size() * stride_),
        buffered_(slots_) {
    std::fill_n(buffered_.data(), slots_, -1);
  }

  int64_t stride() const { return stride_; }

  /// A row of the batch. Each plane under the kernel has a ring of its own.
  const float* Row(int64_t row, int64_t ring) const {
    const int64_t slot = ring * ring_rows_ + row % ring_rows_;
    float* widened = memory_.data() + slot * columns_.size() * stride_;
    if (std::exchange(buffered_[slot], row) == row) return widened;
    const float one = 1;
    const int64_t channels = convolution_.filters.outputs();
    const Matrix x = convolution_.x.From(row * convolution_.window.axes[2].input + columns_.begin);
    const int64_t joined = stride_ == channels ? columns_.size() : 1;
    for (int64_t pixel = 0; pixel < columns_.size(); pixel += joined)
      conversions_.dequantize(x.From(pixel).data, x.type, joined * channels, {&one, &zero_},
                              widened + pixel * stride_);
    return widened;
  }

 private:
  const IntegerConvolution& convolution_;
  const microkernels::QuantizationMicrokernels& conversions_;
  Interval columns_;
  float zero_;
  int64_t stride_;
  int64_t ring_rows_;
  int64_t slots_;
  Scratch<float> memory_;
  Scratch<int64_t> buffered_;
};

/// For totals that float32 may not hold. It holds those of a few rows of the kernel, which then add up in
/// int32.
void ConvolveInRounds(microkernels::DepthwiseRow call, const microkernels::Rescaling& rescaling,
                      InstructionSet instruction_set) {
  const auto kernel = microkernels::DepthwiseFor(kFloat32, instruction_set);
  const auto rescale = microkernels::QuantizationFor(instruction_set).rescale;
  const Matrix totals(call.y, kFloat32, call.y_stride);
  const int64_t stride = call.channels + kSpareElements;
  const Scratch<int32_t> sums(call.pixels * stride);
  for (int64_t pixel = 0; pixel < call.pixels; ++pixel)
    std::copy_n(rescaling.offsets, stride, &sums[pixel * stride]);
  std::span<const DepthwiseSource> rest = call.sources;
  do {
    call.sources = rest.first(std::min<size_t>(rest.size(), kExactFloatProducts / call.taps));
    rest = rest.subspan(call.sources.size());
    kernel(call);
    for (int64_t pixel = 0; pixel < call.pixels; ++pixel) {
      microkernels::Rescaling one = rescaling.From(pixel, 0);
      one.offsets = &sums[pixel * stride];
      if (!rest.empty()) one.y = Matrix::Of(one.offsets, stride);
      rescale(totals.From(pixel), 1, call.channels, one);
    }
  } while (!rest.empty());
}

/// These pixels of some rows of the batch.
void ConvolveInFloats(const ops::Context& context, const IntegerConvolution& convolution,
                      const microkernels::Rescaling& rescaling, Interval lines, Interval pixels) {
  const Filters& filters = *convolution.filters.as_floats();  // NOLINT(bugprone-unchecked-optional-access)
  const auto& [deep, down, across] = convolution.window.axes;
  const int64_t channels = filters.outputs();
  const auto& conversions = microkernels::QuantizationFor(context.instruction_set());
  const auto kernel = microkernels::DepthwiseFor(kFloat32, context.instruction_set());
  const Matrix weights = filters.Strip(0).weights;
  const Interval inputs = across.InputsOf(pixels);
  const Scratch<float> memory(pixels.size() * weights.row_stride);
  const Matrix totals = Matrix::Of(memory.data(), weights.row_stride);
  const Scratch<DepthwiseSource> sources(deep.kernel * down.kernel);
  std::optional<WidenedRows> widened;
  if (SuitsWidenedRows(convolution)) widened.emplace(convolution, inputs, context.instruction_set());
  microkernels::DepthwiseRow call = DepthwiseRowOf(filters, across, pixels, {0, channels},
                                                   widened ? widened->stride() : channels, totals, {});
  call.first -= inputs.begin;
  call.width = inputs.size();
  call.byte_type = widened ? kUndefinedType : convolution.x.type;
  call.byte_zero = static_cast<float>(ByteAt(convolution.x_zeros));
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
        const int64_t row =
            (image * deep.input + deep.PlaceOf(out_plane, i)) * down.input + down.PlaceOf(out_row, j);
        const void* x = convolution.x.From(row * across.input + inputs.begin).data;
        sources[count++] = {widened ? widened->Row(row, i - planes.begin) : x,
                            weights.From((i * down.kernel + j) * across.kernel).data};
      }
    }
    call.sources = {sources.data(), count};
    const int64_t first = line * across.output + pixels.begin;
    if (convolution.filters.are_floats_exact()) {
      kernel(call);
      conversions.rescale(totals, pixels.size(), channels, rescaling.From(first, 0));
    } else {
      ConvolveInRounds(call, rescaling.From(first, 0), context.instruction_set());
    }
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
  const int64_t pixels =
      std::max(rows * across.output, convolution.batch * convolution.window.input_pixels() / 2);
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
