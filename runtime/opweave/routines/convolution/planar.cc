#include "opweave/routines/convolution/planar.h"

#include <cstring>
#include <numeric>

#include "opweave/base/strided_copy.h"
#include "opweave/routines/convolution/winograd.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

/// The shifted inputs of a block stay in the second-level cache.
constexpr int64_t kShiftedElements = 48 << 10;
constexpr int64_t kMostPlanarPixels = 1024;

/// A block's inputs are copied once for each column of the kernel, so that those of any tap lie as the
/// outputs do. Rows of the kernel share a copy where they read the same rows of the image, some outputs
/// apart.
class ShiftedInputs {
 public:
  explicit ShiftedInputs(const Convolution& convolution)
      : convolution_(convolution),
        deep_(convolution.window.axes[0]),
        down_(convolution.window.axes[1]),
        across_(convolution.window.axes[2]),
        phases_(std::min(down_.kernel, down_.stride / std::gcd(down_.stride, down_.dilation))) {}

  /// How many copies each channel has.
  int64_t copies() const { return deep_.kernel * phases_ * across_.kernel; }
  /// How many more rows a copy has than the block.
  int64_t extra_rows() const { return RowsBelow(down_.kernel - 1); }

  /// `copies` has a row for each channel of each copy.
  template <class T>
  void Fill(int64_t first_channel, int64_t plane, Interval rows, Interval columns,
            const Matrix& copies) const {
    const int64_t channels = convolution_.filters.group_inputs();
    for (int64_t copy = 0; copy < this->copies(); ++copy) {
      const int64_t depth = deep_.PlaceOf(plane, copy / across_.kernel / phases_);
      const int64_t tap = copy % across_.kernel;
      const int64_t first_row = down_.PlaceOf(rows.begin, copy / across_.kernel % phases_);
      const auto within = [&](int64_t column) {
        return std::clamp(column, columns.begin, columns.end) - columns.begin;
      };
      const Interval inside{within(across_.OutputsOf(tap).begin), within(across_.OutputsOf(tap).end)};
      for (int64_t channel = 0; channel < channels; ++channel) {
        T* to = copies.From(copy * channels + channel).template as<T>();
        const T* image = convolution_.x.From(first_channel + channel).template as<T>();
        if (columns.size() <= kShortLine && depth >= 0 && depth < deep_.input) {
          FillNarrow(image + depth * down_.input * across_.input, first_row, rows.size() + extra_rows(),
                     across_.PlaceOf(columns.begin, tap), columns.size(), inside, to);
          continue;
        }
        for (int64_t line = 0; line < rows.size() + extra_rows(); ++line, to += columns.size()) {
          const int64_t row = first_row + line * down_.stride;
          if (depth < 0 || depth >= deep_.input || row < 0 || row >= down_.input || inside.size() == 0) {
            std::fill_n(to, columns.size(), T{});
            continue;
          }
          std::fill_n(to, inside.begin, T{});
          CopyRun(image + (depth * down_.input + row) * across_.input +
                      across_.PlaceOf(columns.begin + inside.begin, tap),
                  inside.size(), to + inside.begin);
          std::fill(to + inside.end, to + columns.size(), T{});
        }
        // The last vector reads on, and stale bits there could be slow subnormals.
        std::fill_n(to, convolution_.filters.kernel().lanes, T{});
      }
    }
  }

  int64_t OffsetOf(int64_t tap, int64_t columns, const Matrix& copies) const {
    const int64_t row = tap / across_.kernel % down_.kernel;
    const int64_t copy = (tap / across_.kernel / down_.kernel * phases_ + row % phases_) * across_.kernel +
                         tap % across_.kernel;
    return copy * convolution_.filters.group_inputs() * copies.row_stride + RowsBelow(row) * columns;
  }

 private:
  static constexpr int64_t kShortLine = 16;

  /// One channel of a copy whose lines are too short to be taken one at a time.
  template <class T>
  void FillNarrow(const T* plane, int64_t first_row, int64_t lines, int64_t first_column, int64_t columns,
                  Interval inside, T* to) const {
    constexpr int64_t kWidth = sizeof(T);
    const WindowAxis shifted{
        .input = down_.input, .output = lines, .stride = down_.stride, .pad_before = -first_row};
    const Interval within = shifted.OutputsOf(0);
    const int64_t copied = within.size() == lines && inside.size() == columns ? lines * columns : 0;
    std::fill(to + copied, to + lines * columns + convolution_.filters.kernel().lanes, T{});
    if (within.size() == 0 || inside.size() == 0) return;
    CopyAxis axes[] = {{within.size(), down_.stride * across_.input * kWidth, columns * kWidth},
                       {inside.size(), across_.stride * kWidth, kWidth}};
    const T* from = plane + shifted.PlaceOf(within.begin, 0) * across_.input + first_column +
                    inside.begin * across_.stride;
    StridedCopy(reinterpret_cast<const std::byte*>(from),
                reinterpret_cast<std::byte*>(to + within.begin * columns + inside.begin), kWidth, axes);
  }

  /// How far into its copy a row of the kernel starts.
  int64_t RowsBelow(int64_t row) const { return row / phases_ * phases_ * down_.dilation / down_.stride; }

  template <class T>
  void CopyRun(const T* __restrict from, int64_t count, T* __restrict to) const {
    const int64_t stride = across_.stride;
    if (stride == 1) {
      std::memcpy(to, from, count * sizeof(T));
    } else if (stride == 2) {
      for (int64_t at = 0; at < count; ++at) to[at] = from[2 * at];
    } else {
      for (int64_t at = 0; at < count; ++at) to[at] = from[stride * at];
    }
  }

  const Convolution& convolution_;
  const WindowAxis& deep_;
  const WindowAxis& down_;
  const WindowAxis& across_;
  int64_t phases_;
};

/// Some whole rows of one plane, or a part of one row, for the outputs of one group.
struct PlanarBlock {
  int64_t image;
  int64_t group;
  int64_t plane;
  Interval rows;
  Interval columns;
};

void ConvolveBlock(const Convolution& convolution, const ShiftedInputs& shifted, const PlanarBlock& block) {
  const Filters& filters = convolution.filters;
  const auto& kernel = filters.kernel();
  const auto& [deep, down, across] = convolution.window.axes;
  const int64_t pixels = block.rows.size() * block.columns.size();
  // An odd number of vectors apart, the channels do not compete for a set of the cache.
  const int64_t stride =
      RoundUp(pixels + shifted.extra_rows() * block.columns.size(), 2 * kernel.lanes) + kernel.lanes;
  const ScratchBytes memory(shifted.copies() * filters.group_inputs() * stride * convolution.x.width);
  const Matrix copies(memory.data(), filters.type(), stride);
  const int64_t first_channel = block.image * filters.inputs() + block.group * filters.group_inputs();
  filters.type() == kFloat64
      ? shifted.Fill<double>(first_channel, block.plane, block.rows, block.columns, copies)
      : shifted.Fill<float>(first_channel, block.plane, block.rows, block.columns, copies);
  const Scratch<int64_t> offsets(filters.taps());
  for (int64_t tap = 0; tap < filters.taps(); ++tap)
    offsets[tap] = shifted.OffsetOf(tap, block.columns.size(), copies);
  const Scratch<const void*> table(filters.taps() * kernel.tile_columns);
  const int64_t first_pixel =
      (block.plane * down.output + block.rows.begin) * across.output + block.columns.begin;
  const int64_t group_strips = filters.is_depthwise() ? 1 : filters.strips() / filters.groups();
  for (int64_t index = 0; index < group_strips; ++index) {
    Interruption::Check();
    const FilterStrip strip = filters.is_depthwise() ? filters.Channel(block.group)
                                                     : filters.Strip(block.group * group_strips + index);
    const int64_t channel = block.image * filters.outputs() + strip.left;
    // With little to share between outputs, long runs of one output are quicker than tiles of several.
    const bool goes_by_rows = strip.columns <= 2 || filters.taps() * filters.group_inputs() <= 4;
    const int64_t rows = goes_by_rows ? 1 : strip.columns;
    for (int64_t tap = 0; tap < filters.taps(); ++tap) {
      for (int64_t output = 0; output < rows; ++output)
        table[tap * rows + output] = strip.weights.From(tap * filters.group_inputs(), output).data;
    }
    const auto multiply = [&](int64_t output, Interval some) {
      (goes_by_rows ? kernel.multiply_row : kernel.multiply)(
          {.a_table = table.data(),
           .a_offset = output,
           .a_depth_stride = strip.weights.row_stride,
           .b = copies.From(0, some.begin).data,
           .b_stride = stride,
           .b_offsets = offsets.data(),
           .c = convolution.y.From(channel + output, first_pixel + some.begin).data,
           .c_stride = convolution.y.row_stride,
           .rows = rows,
           .segments = filters.taps(),
           .depth = filters.group_inputs(),
           .columns = some.size(),
           .bias = static_cast<const std::byte*>(strip.bias) + output * copies.width,
           .has_bias_by_row = true,
           .store = convolution.StoringAt(channel + output, first_pixel + some.begin)});
    };
    if (goes_by_rows) {
      for (int64_t output = 0; output < strip.columns; ++output) multiply(output, {0, pixels});
    } else {
      const int64_t parts = DivideUp(pixels, kernel.tile_columns);
      for (int64_t part = 0; part < parts; ++part) multiply(0, PartOf(pixels, parts, part, kernel.lanes));
    }
    convolution.Finish({channel, channel + strip.columns}, {first_pixel, first_pixel + pixels});
  }
}

}  // namespace

bool SuitsPlanar(const Convolution& convolution, bool are_channels_last) {
  // With more to add up for each output, transposing costs little beside it.
  constexpr int64_t kMostProducts = 128;
  const Filters& filters = convolution.filters;
  const int64_t lanes = filters.kernel().lanes;
  const int64_t outputs = filters.outputs() / filters.groups();
  const int64_t pixels = convolution.window.axes[1].output * convolution.window.axes[2].output;
  const ShiftedInputs shifted(convolution);
  if (convolution.is_transposed || filters.inputs() == 0 || lanes == 1 || pixels < 8 * lanes ||
      shifted.extra_rows() > (2 * outputs <= lanes ? 32 : 8) ||
      shifted.copies() * filters.group_inputs() * (1 + shifted.extra_rows()) > kShiftedElements / lanes ||
      SuitsWinograd(convolution))
    return false;
  // Its own algorithm fills a vector with the channels of all groups.
  if (filters.is_depthwise()) {
    if (filters.taps() > 1) return 4 * filters.outputs() <= lanes;
    // Only this algorithm multiplies the padding, and both layouts must give the same bits.
    const auto is_padded = [](const WindowAxis& axis) { return axis.pad_before > 0 || axis.pad_after > 0; };
    return !are_channels_last && std::ranges::none_of(convolution.window.axes, is_padded) &&
           2 * convolution.window.input_pixels() >= kMostPlanarPixels;
  }
  if (2 * outputs <= lanes && filters.taps() > 2) return true;
  return !are_channels_last && filters.taps() * filters.group_inputs() <= kMostProducts;
}

void RunPlanar(const ops::Context& context, const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  const int64_t planes = convolution.window.axes[0].output;
  const int64_t height = convolution.window.axes[1].output;
  const int64_t width = convolution.window.axes[2].output;
  const ShiftedInputs shifted(convolution);
  const Team team = convolution.TeamFor(
      context, static_cast<double>(convolution.output_pixels()) *
                   static_cast<double>(filters.taps() * filters.group_inputs() * filters.outputs()));
  const int64_t images = convolution.batch * filters.groups() * planes;
  const int64_t share = DivideUp(height * width, DivideUp(team.threads(), images));
  const int64_t room = std::clamp<int64_t>(kShiftedElements / (shifted.copies() * filters.group_inputs()), 1,
                                           kMostPlanarPixels);
  const int64_t most_pixels = std::min(std::max(room, filters.kernel().tile_columns), share);
  const int64_t pieces =
      DivideUp(width, std::max(most_pixels, height > 1 ? 4 * filters.kernel().tile_columns : 1));
  int64_t bands = DivideUp(height, std::max(most_pixels / width, 2 * shifted.extra_rows() + 1));
  if (pieces > 1) bands = height;
  if (images == 1 && pieces == 1) bands = std::min(RoundUp(bands, team.threads()), height);
  team.ForRanges(images * bands * pieces, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      const int64_t image = unit / pieces / bands;
      const PlanarBlock block{image / planes / filters.groups(), image / planes % filters.groups(),
                              image % planes, PartOf(height, bands, unit / pieces % bands),
                              PartOf(width, pieces, unit % pieces, filters.kernel().lanes)};
      if (block.columns.size() > 0) ConvolveBlock(convolution, shifted, block);
    }
  });
}

}  // namespace opweave::routines
