// With a and b for the input and the weights, and za and zb for their zero points:
//   sum (a - za)(b - zb) = sum a b - zb sum a - za sum (b - zb)
#include "opweave/routines/quantized/integer_convolution.h"

#include <cstring>

#include "opweave/routines/quantized/integer_depthwise.h"
#include "opweave/routines/transposition.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;
using microkernels::Rescaling;

constexpr int64_t kUsualBlockRows = 96;
constexpr int64_t kMostBlockRows = 2 * kUsualBlockRows;

/// Whether the microkernel takes off the input's zero point. Otherwise it is taken off the offsets
/// beforehand, which one row does not repay.
bool HasRowZeros(const IntegerConvolution& convolution) {
  const bool is_one_row = convolution.batch * convolution.window.output_pixels() == 1;
  if (is_one_row && !convolution.filters.is_depthwise_in_floats()) return true;
  return convolution.x_zeros.element_type != kUndefinedType && convolution.x_zeros.size() > 1;
}

/// The input's zero point, in the type that the microkernel reads.
int32_t LeftZeroOf(const IntegerConvolution& convolution, int64_t row = 0) {
  return AsLeftType(convolution.filters.kernels(), convolution.x.type, ByteAt(convolution.x_zeros, row));
}

/// Multiplies blocks of pixels by some strips. Every tap must lie on `x`, so any padding is part of it.
class IntegerBlocks {
 public:
  IntegerBlocks(const IntegerConvolution& convolution, const SlidingWindow& window, const Matrix& x,
                const Rescaling& rescaling, InstructionSet instruction_set)
      : convolution_(convolution),
        filters_(convolution.filters),
        kernels_(filters_.kernels()),
        conversions_(microkernels::QuantizationFor(instruction_set)),
        window_(window),
        x_(x),
        rescaling_(rescaling),
        instruction_set_(instruction_set) {}

  /// With `converts`, there is a single tap, and each block's rows are converted first.
  void Run(Interval pixels, Interval strips, bool converts) const {
    // What a step reads past the end of a row meets weights of 0.
    const int64_t stride = filters_.inputs();
    const int64_t elements = pixels.size() * stride;
    const ScratchBytes converted(converts ? (elements + kSpareElements) * ElementSize(kernels_.left_type)
                                          : 0);
    const Matrix x = converts ? Matrix(converted.data(), kernels_.left_type, stride) : x_;
    const std::byte* rows[kMostBlockRows];
    if (converts) {
      const bool is_one_run = x_.row_stride == stride;
      conversions_.convert_left(x_.From(pixels.begin), x, is_one_run ? 1 : pixels.size(),
                                is_one_run ? elements : stride);
      for (int64_t row = 0; row < pixels.size(); ++row) rows[row] = x.From(row).data;
    } else {
      ListRows(pixels, rows);
    }
    const Scratch<int64_t> offsets(filters_.segments());
    int32_t row_sums[kMostBlockRows];
    int32_t row_zeros[kMostBlockRows];
    const bool has_row_zeros = HasRowZeros(convolution_);
    for (int64_t row = 0; row < pixels.size() && has_row_zeros; ++row)
      row_zeros[row] = LeftZeroOf(convolution_, pixels.begin + row);
    const bool transposes = convolution_.is_y_channels_first;
    Rescaling rescaling = rescaling_;
    Matrix& y = rescaling.y;
    const ScratchBytes staged(transposes ? pixels.size() * y.row_stride * y.width : 0);
    if (transposes) y.data = staged.data();
    const ZeroRemoval removal = filters_.zero_removal();
    StripResults results(rescaling, transposes ? 0 : pixels.begin, convolution_.scales.residual);
    // The strips write short rows in turn, which the processor's own prefetcher does not follow.
    constexpr int64_t kMostPrefetchedBytes = 64 << 10;
    const int64_t block_bytes = pixels.size() * y.row_stride * y.width;
    if (block_bytes <= kMostPrefetchedBytes && !transposes) results.PrefetchWords(block_bytes);
    microkernels::IntegerStrip product{.a_rows = rows,
                                       .a_offsets = offsets.data(),
                                       .b = nullptr,
                                       .rows = pixels.size(),
                                       .segments = filters_.segments(),
                                       .steps = filters_.steps(),
                                       .columns = 0,
                                       .bytes = results.bytes(),
                                       .words = results.words()};
    const auto take = [&product](const IntegerFilterStrip& strip) {
      product.b = strip.weights;
      product.columns = strip.width;
      product.runs = strip.runs;
    };
    // A row or two of a shallow strip take less time than looking for a stop.
    const bool is_brief = pixels.size() * filters_.segments() * filters_.steps() < 1024;
    int64_t group = -1;
    for (int64_t index = strips.begin; index < strips.end; ++index) {
      if (!is_brief || (index - strips.begin) % 64 == 0) Interruption::Check();
      const IntegerFilterStrip& strip = filters_.Strip(index);
      if (std::exchange(group, strip.group) != strip.group) {
        ListSegments(group, x, offsets.data());
        if (removal == ZeroRemoval::kRowSums) {
          take(filters_.Ones());
          AddUpRows(kernels_, product, row_sums);
        }
      }
      take(strip);
      const int32_t* zeros = &filters_.zeros()[strip.columns.begin];
      if (removal == ZeroRemoval::kRowSums) product.zero_terms[0] = {zeros, row_sums};
      if (removal == ZeroRemoval::kLastColumn) product.zeros_by_last_column = zeros;
      if (removal == ZeroRemoval::kWidening)
        product.zero_pairs = &filters_.zero_pairs()[2 * strip.columns.begin];
      if (has_row_zeros) product.zero_terms[1] = {filters_.sums().data() + strip.columns.begin, row_zeros};
      results.MoveTo(strip.columns);
      kernels_.multiply_integers(product);
    }
    const Interval columns{filters_.Strip(strips.begin).columns.begin,
                           filters_.Strip(strips.end - 1).columns.end};
    if (transposes) StoreChannelsFirst(y.From(0, columns.begin), pixels, columns);
    if (convolution_.consumer != nullptr)
      convolution_.consumer->Take(pixels.begin, columns.begin, pixels.size(), columns.size());
  }

 private:
  void StoreChannelsFirst(const Matrix& block, Interval pixels, Interval channels) const {
    const int64_t area = convolution_.window.output_pixels();
    const Matrix planes(convolution_.y.data, block.type, area);
    for (int64_t pixel = pixels.begin; pixel < pixels.end;) {
      const int64_t count = std::min(area - pixel % area, pixels.end - pixel);
      const Matrix target = planes.From(pixel / area * filters_.outputs() + channels.begin, pixel % area);
      CopyTransposing(block.From(pixel - pixels.begin), target.Transposed(), count, channels.size(),
                      instruction_set_);
      pixel += count;
    }
  }

  void ListRows(Interval pixels, const std::byte** rows) const {
    const auto& [deep, down, across] = window_.axes;
    for (int64_t pixel = pixels.begin; pixel < pixels.end;) {
      const int64_t line = pixel / across.output;
      const int64_t plane = line / down.output;
      const int64_t first =
          (plane / deep.output * deep.input + plane % deep.output * deep.stride) * down.input +
          line % down.output * down.stride;
      const int64_t column = pixel % across.output;
      const int64_t count = std::min(across.output - column, pixels.end - pixel);
      const std::byte* const start = x_.From(first * across.input + column * across.stride).data;
      const int64_t step = across.stride * x_.row_stride * x_.width;
      for (int64_t at = 0; at < count; ++at) *rows++ = start + at * step;
      pixel += count;
    }
  }

  void ListSegments(int64_t group, const Matrix& x, int64_t* offsets) const {
    const auto& [deep, down, across] = window_.axes;
    for (int64_t i = 0; i < deep.kernel; ++i) {
      for (int64_t j = 0; j < down.kernel; ++j) {
        for (int64_t k = 0; k < across.kernel; k += filters_.joined_taps()) {
          const int64_t pixel =
              (i * deep.dilation * down.input + j * down.dilation) * across.input + k * across.dilation;
          *offsets++ = (pixel * x.row_stride + group * filters_.group_inputs()) * x.width;
        }
      }
    }
  }

  const IntegerConvolution& convolution_;
  const IntegerFilters& filters_;
  const microkernels::QuantizedMicrokernels& kernels_;
  const microkernels::QuantizationMicrokernels& conversions_;
  const SlidingWindow& window_;
  Matrix x_;
  const Rescaling& rescaling_;
  InstructionSet instruction_set_;
};

/// The input in the microkernel's type, padded with its zero point.
void CopyPadded(const ops::Context& context, const IntegerConvolution& convolution,
                const SlidingWindow& padded, const Matrix& to) {
  const auto convert = microkernels::QuantizationFor(context.instruction_set()).convert_left;
  const WindowAxis& deep = convolution.window.axes[0];
  const WindowAxis& down = convolution.window.axes[1];
  const WindowAxis& across = convolution.window.axes[2];
  const int64_t channels = convolution.filters.inputs();
  const int64_t width = padded.axes[2].input;
  const int32_t zero = LeftZeroOf(convolution);
  const auto fill = [&](int64_t pixel, int64_t count) {
    if (count == 0) return;
    to.width == 1 ? static_cast<void>(std::memset(to.From(pixel).data, zero, count * channels))
                  : static_cast<void>(std::fill_n(to.From(pixel).as<int16_t>(), count * channels, zero));
  };
  const int64_t lines = convolution.batch * padded.axes[0].input * padded.axes[1].input;
  const int64_t lines_at_once = width * channels < 512 ? 4096 / (width * channels + 1) : 1;
  context.TeamFor(lines * width * channels, kInt16).ForRanges(lines, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end;) {
      const int64_t row = line % padded.axes[1].input - down.pad_before;
      const int64_t plane = line / padded.axes[1].input % padded.axes[0].input - deep.pad_before;
      const int64_t image = line / padded.axes[1].input / padded.axes[0].input;
      if (row < 0 || row >= down.input || plane < 0 || plane >= deep.input) {
        fill(line++ * width, width);
        continue;
      }
      const int64_t count = std::min({lines_at_once, end - line, down.input - row});
      Matrix source = convolution.x.From(((image * deep.input + plane) * down.input + row) * across.input);
      Matrix target = to.From(line * width + across.pad_before);
      source.row_stride *= across.input;
      target.row_stride *= width;
      // Between short lines, one fill of everything is quicker than one for each gap.
      if (count > 1 && width > across.input) {
        fill(line * width, count * width);
      } else {
        fill(line * width, across.pad_before);
        fill((line + 1) * width - across.pad_after, across.pad_after);
      }
      convert(source, target, count, across.input * channels);
      line += count;
    }
  });
}

int64_t BlockRows(const IntegerConvolution& convolution, int64_t weights) {
  // With few weights, it takes more rows to repay starting a block and transposing it.
  constexpr int64_t kFewWeights = 2048;
  if (convolution.is_y_channels_first) return weights <= kFewWeights ? kMostBlockRows : kUsualBlockRows;
  // A shallow product is bound by its stores, and rows that lie whole pages apart compete for a set of the
  // cache.
  constexpr int64_t kShallow = 32;
  const int64_t outputs = convolution.filters.outputs();
  const bool thrashes = weights <= kShallow * outputs && outputs * convolution.y.width % 4096 == 0;
  return thrashes ? 2 * convolution.filters.kernels().tile_rows : kUsualBlockRows;
}

}  // namespace

bool WritesChannelsFirst(const IntegerFilters& filters, const SlidingWindow& window) {
  // Smaller images would cut each block into many copies.
  return !filters.is_depthwise_in_floats() && window.output_pixels() >= kUsualBlockRows;
}

void RunIntegerConvolution(const ops::Context& context, const IntegerConvolution& convolution) {
  const IntegerFilters& filters = convolution.filters;
  ColumnLists lists(convolution.scales, filters.outputs(), convolution.y, context.instruction_set());
  // In float32 the zero point is subtracted from the input.
  if (IsDepthwiseInFloats(convolution)) return RunDepthwiseInFloats(context, convolution, lists.rescaling());
  if (!HasRowZeros(convolution)) lists.RemoveInputZero(LeftZeroOf(convolution), filters.sums().data());
  if (filters.is_depthwise_in_floats()) return RunDepthwiseInBytes(context, convolution, lists.rescaling());

  SlidingWindow window = convolution.window;
  for (WindowAxis& axis : window.axes)
    axis.input += std::exchange(axis.pad_before, 0) + std::exchange(axis.pad_after, 0);
  const bool is_ready =
      ReadsInPlace(filters.kernels(), convolution.x.type, filters.joined_taps() * filters.group_inputs());
  const bool is_pointwise = std::ranges::all_of(convolution.window.axes, IsPointwise);
  const int64_t pixels = convolution.batch * window.output_pixels();
  const bool copies = !is_pointwise && (!is_ready || window.axes != convolution.window.axes);
  Tensor padded;
  Matrix x = convolution.x;
  if (copies) {
    const int64_t elements =
        CheckedElementCount(std::array{convolution.batch, window.axes[0].input, window.axes[1].input,
                                       window.axes[2].input, filters.inputs()});
    padded = context.NewTensor(filters.kernels().left_type, std::array{elements + kSpareElements});
    x = Matrix(padded.data(), padded.element_type(), filters.inputs());
    CopyPadded(context, convolution, window, x);
  }
  if (is_pointwise) window.axes = {{{}, {}, {pixels, pixels}}};

  const int64_t weights =
      filters.segments() * filters.steps() * filters.kernels().step_elements() * filters.outputs();
  // So many multiply-adds take about as long as moving one float.
  const int64_t products_per_element = filters.kernels().left_type == kInt16 ? 24 : 64;
  const int64_t lanes_per_output = DivideUp(filters.kernels().lanes, std::max<int64_t>(filters.outputs(), 1));
  const int64_t pixel_cost = weights * lanes_per_output / products_per_element + filters.outputs();
  const double cost = static_cast<double>(std::max<int64_t>(pixels, 16)) * static_cast<double>(pixel_cost);
  const Team team = context.TeamFor(static_cast<int64_t>(std::min(cost, 0x1p52)), kFloat32);
  // Each thread reads all of the smaller operand, and its share of the larger.
  const bool shares_weights = weights > pixels * filters.inputs() && filters.strips() >= 2 * team.threads();
  const int64_t blocks =
      RoundUp(DivideUp(pixels, BlockRows(convolution, weights)), shares_weights ? 1 : team.threads());
  const int64_t bands =
      shares_weights ? std::min(RoundUp(DivideUp(weights, 512 << 10), team.threads()), filters.strips()) : 1;
  const IntegerBlocks product(convolution, window, x, lists.rescaling(), context.instruction_set());
  team.ForRanges(blocks * bands, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      const Interval block = PartOf(pixels, blocks, unit % blocks, filters.kernels().tile_rows);
      if (block.size() > 0)
        product.Run(block, PartOf(filters.strips(), bands, unit / blocks), is_pointwise && !is_ready);
    }
  });
  padded.Release();
}

}  // namespace opweave::routines
