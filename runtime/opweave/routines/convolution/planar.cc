#include "opweave/routines/convolution/planar.h"

#include <cmath>
#include <cstring>

#include "opweave/base/strided_copy.h"
#include "opweave/microkernels/planar.h"
#include "opweave/routines/convolution/planar_layout.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;
using microkernels::PlanarTap;

/// Some cells of one image, for the outputs of one group.
struct PlanarBlock {
  int64_t image;
  int64_t group;
  int64_t plane;
  Interval rows;
  Interval columns;
};

/// Convolves blocks on one thread.
class PlanarWorker {
 public:
  PlanarWorker(const Convolution& convolution, const PlanarLayout& layout, const PlanarIntegers* integers)
      : convolution_(convolution),
        filters_(convolution.filters),
        kernels_(microkernels::PlanarFor(filters_.type(), filters_.instruction_set())),
        conversions_(microkernels::QuantizationFor(filters_.instruction_set())),
        layout_(layout),
        integers_(integers),
        width_(static_cast<int64_t>(ElementSize(filters_.type()))),
        copy_stride_(kernels_.StrideFor((layout.rows + layout.down.extra) * layout.pitch())),
        totals_stride_(kernels_.StrideFor(layout.rows * layout.pitch())),
        copies_(layout.reads_in_place ? 0
                                      : layout.copies() * filters_.group_inputs() * copy_stride_ * width_),
        totals_(layout.across.phases * TileOutputs() * totals_stride_ * width_),
        channel_weights_(filters_.is_depthwise() ? filters_.taps() * width_ : 0),
        taps_(filters_.taps()),
        phase_starts_(layout.deep.phases * layout.down.phases * layout.across.phases + 1) {
    ListTaps();
    // Stale bits in the lanes that no patch fills could be slow subnormals.
    if (layout.copies_patches)
      std::memset(copies_.data(), 0, layout.copies() * filters_.group_inputs() * copy_stride_ * width_);
    product_.channels = filters_.group_inputs();
    product_.x = copies_.data();
    product_.x_stride = layout.reads_in_place ? convolution.x.row_stride : copy_stride_;
  }

  void Convolve(const PlanarBlock& block) {
    const int64_t first_channel = block.image * filters_.inputs() + block.group * filters_.group_inputs();
    if (layout_.reads_in_place) {
      product_.x = convolution_.x.From(first_channel, block.columns.begin).data;
    } else if (layout_.copies_patches) {
      CopyPatches(block, first_channel);
    } else {
      CopyInputs(block, first_channel);
    }
    const int64_t pixels = (block.rows.size() - 1) * layout_.pitch() + block.columns.size();
    const bool is_staged = layout_.IsStaged(convolution_, block.rows.size(), block.columns.size());
    // Many products go a tile at a time too, so that a stop is noticed soon.
    const bool is_long = pixels * filters_.taps() * filters_.group_inputs() > 1 << 20;
    product_.pixels = std::max(pixels, kernels_.lanes);
    const int64_t strips = filters_.is_depthwise() ? 1 : filters_.group_strips();
    for (int64_t index = 0; index < strips; ++index) {
      Interruption::Check();
      const FilterStrip strip =
          filters_.is_depthwise() ? DenseChannel(block.group) : filters_.Strip(block.group * strips + index);
      product_.weight_stride = strip.weights.row_stride;
      for (int64_t done = 0; done < strip.columns; done += product_.outputs) {
        if (is_long) Interruption::Check();
        const int64_t rest = strip.columns - done;
        product_.outputs = (is_staged || is_long) && rest > TileOutputs() ? kernels_.tile_outputs : rest;
        product_.weights = strip.weights.data + done * width_;
        product_.bias = static_cast<const std::byte*>(strip.bias) + done * width_;
        ConvolveOutputs(block, strip.left + done, is_staged);
      }
    }
  }

 private:
  /// How many outputs are staged at once, at most.
  int64_t TileOutputs() const { return std::min(kernels_.tile_outputs + 2, filters_.group_outputs()); }

  /// The weights of a depthwise channel lie far apart, and could evict each other.
  FilterStrip DenseChannel(int64_t index) const {
    FilterStrip channel = filters_.Channel(index);
    if (filters_.taps() <= 4) return channel;
    CopyAxis axes[] = {{filters_.taps(), channel.weights.row_stride * width_, width_}};
    StridedCopy(channel.weights.data, channel_weights_.data(), width_, axes);
    channel.weights = Matrix(channel_weights_.data(), filters_.type(), 1);
    return channel;
  }

  void ListTaps() const {
    int64_t* start = phase_starts_.data();
    *start = 0;
    for (int64_t plane = 0; plane < layout_.deep.phases; ++plane) {
      for (int64_t row = 0; row < layout_.down.phases; ++row) {
        for (int64_t column = 0; column < layout_.across.phases; ++column, ++start) {
          start[1] = start[0] + ListTapsOf(layout_.deep.Phase(plane), layout_.down.Phase(row),
                                           layout_.across.Phase(column), taps_.data() + start[0]);
        }
      }
    }
  }

  /// Returns how many the phase has.
  int64_t ListTapsOf(const AxisPhase& deep, const AxisPhase& down, const AxisPhase& across,
                     PlanarTap* taps) const {
    const auto& axes = convolution_.window.axes;
    const int64_t channels = filters_.group_inputs();
    for (int64_t i = 0; i < deep.taps; ++i) {
      for (int64_t j = 0; j < down.taps; ++j) {
        const PlanarAxis::Source row = layout_.down.SourceOf(down, j);
        const int64_t line_copy = layout_.deep.SourceOf(deep, i).copy * layout_.down.copies + row.copy;
        const int64_t line_tap = deep.NumberOf(i) * axes[1].kernel + down.NumberOf(j);
        for (int64_t k = 0; k < across.taps; ++k) {
          const PlanarAxis::Source column = layout_.across.SourceOf(across, k);
          *taps++ = {(line_copy * layout_.across.copies + column.copy) * channels * copy_stride_ +
                         row.shift * layout_.pitch() + column.shift,
                     (line_tap * axes[2].kernel + across.NumberOf(k)) * channels};
        }
      }
    }
    return deep.taps * down.taps * across.taps;
  }

  /// What CopyInputs does, by transposing each row of the kernel. See PlanarLayout::copies_patches.
  void CopyPatches(const PlanarBlock& block, int64_t first_channel) const {
    const auto& [deep, down, across] = convolution_.window.axes;
    const int64_t channels = filters_.group_inputs();
    const int64_t line = deep.PlaceOf(block.plane, 0) * down.input + down.PlaceOf(block.rows.begin, 0);
    const Matrix corner =
        convolution_.x.From(first_channel, line * across.input + across.PlaceOf(block.columns.begin, 0));
    microkernels::PatchCopy copy{.x = nullptr,
                                 .lines = block.rows.size(),
                                 .x_stride = down.stride * across.input,
                                 .columns = block.columns.size(),
                                 .step = across.stride,
                                 .taps = across.kernel,
                                 .to = nullptr,
                                 .pitch = layout_.pitch(),
                                 .tap_stride = channels * copy_stride_};
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t i = 0; i < deep.kernel; ++i) {
        for (int64_t j = 0; j < down.kernel; ++j) {
          copy.x =
              corner.From(channel, (i * deep.dilation * down.input + j * down.dilation) * across.input).data;
          copy.to = copies_.data() +
                    ((i * down.kernel + j) * across.kernel * channels + channel) * copy_stride_ * width_;
          kernels_.copy_patches(copy);
        }
      }
    }
  }

  void CopyInputs(const PlanarBlock& block, int64_t first_channel) const {
    const Matrix& x = convolution_.x;
    const int64_t channels = filters_.group_inputs();
    std::byte* to = copies_.data();
    for (int64_t i = 0; i < layout_.deep.copies; ++i) {
      const WindowAxis deep = layout_.deep.CopyOf(i, block.plane, 1);
      for (int64_t j = 0; j < layout_.down.copies; ++j) {
        const WindowAxis down =
            layout_.down.CopyOf(j, block.rows.begin, block.rows.size() + layout_.down.extra);
        const Interval lines = deep.OutputsOf(0).size() > 0 ? down.OutputsOf(0) : Interval{0, 0};
        for (int64_t k = 0; k < layout_.across.copies; ++k, to += channels * copy_stride_ * width_) {
          const WindowAxis across = layout_.across.CopyOf(k, block.columns.begin, layout_.pitch());
          const Interval columns = across.OutputsOf(0);
          // Where all is padding, a place could overflow.
          const int64_t line = lines.size() > 0 ? deep.PlaceOf(0, 0) * down.input + down.PlaceOf(0, 0) : 0;
          kernels_.copy_lines(
              {.x = x.data,
               .type = x.type,
               .zero = integers_ != nullptr ? static_cast<float>(integers_->x_zero) : 0,
               .size = convolution_.batch * filters_.inputs() * x.row_stride,
               .first = first_channel * x.row_stride + line * across.input + across.PlaceOf(0, 0),
               .channels = channels,
               .x_stride = x.row_stride,
               .lines = {down.output, lines.begin, lines.end, down.stride * across.input},
               .columns = {across.output, columns.begin, columns.end, across.stride},
               .to = to,
               .to_stride = copy_stride_});
        }
      }
    }
  }

  void Multiply(int64_t phase) {
    // The processor prefetches only so many streams, and does best with half as many.
    constexpr int64_t kMostStreams = 16;
    product_.taps = {taps_.data() + phase_starts_[phase], taps_.data() + phase_starts_[phase + 1]};
    if (!layout_.reads_in_place || product_.channels <= kMostStreams) return kernels_.multiply(product_);
    microkernels::PlanarProduct product = product_;
    const int64_t streams = EvenPart(product.channels, DivideUp(product.channels, kMostStreams / 2));
    for (int64_t rest = product.channels; rest > 0; rest -= streams) {
      product.channels = std::min(rest, streams);
      product.store = rest <= streams ? product_.store : microkernels::StoreOptions();
      kernels_.multiply(product);
      product.x = static_cast<const std::byte*>(product.x) + product.channels * product.x_stride * width_;
      product.weights =
          static_cast<const std::byte*>(product.weights) + product.channels * product.weight_stride * width_;
      product.accumulate = true;
    }
  }

  /// Those of the product, which start at this one.
  void ConvolveOutputs(const PlanarBlock& block, int64_t output, bool is_staged) {
    const int64_t channel = block.image * filters_.outputs() + output;
    const int64_t height = convolution_.window.axes[1].output;
    const int64_t width = convolution_.window.axes[2].output;
    const Interval planes = layout_.deep.OutputsOf({block.plane, block.plane + 1});
    const Interval rows = layout_.down.OutputsOf(block.rows);
    const Interval columns = layout_.across.OutputsOf(block.columns);
    for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
      const int64_t corner = (plane * height + rows.begin) * width + columns.begin;
      for (int64_t row = 0; row < std::min(layout_.down.phases, rows.size()); ++row) {
        const int64_t phase = ((plane - planes.begin) * layout_.down.phases + row) * layout_.across.phases;
        const int64_t first = corner + row * width;
        if (is_staged) {
          MultiplyIntoTotals(phase);
          const bool has_last_row = (block.rows.size() - 1) * layout_.down.phases + row < rows.size();
          StoreTotals(output, channel, first, block.rows.size() - (has_last_row ? 0 : 1), columns.size());
          continue;
        }
        product_.y = convolution_.y.From(channel, first).data;
        product_.y_stride = convolution_.y.row_stride;
        product_.store = convolution_.StoringAt(channel, first);
        product_.integer_offsets = integers_ != nullptr ? integers_->rescaling.offsets + output : nullptr;
        Multiply(phase);
      }
      const int64_t joined = columns.size() == width ? rows.size() : 1;
      for (int64_t start = corner; start < corner + rows.size() * width; start += joined * width)
        convolution_.Finish({channel, channel + product_.outputs}, {start, start + joined * columns.size()});
    }
  }

  /// Each phase along the width, from this one.
  void MultiplyIntoTotals(int64_t phase) {
    product_.y_stride = totals_stride_;
    product_.store = {};
    product_.integer_offsets = nullptr;
    for (int64_t column = 0; column < layout_.across.phases; ++column) {
      product_.y = totals_.data() + column * TileOutputs() * totals_stride_ * width_;
      Multiply(phase + column);
    }
  }

  /// They go from element `first` of this row of y, and of the next ones.
  void StoreTotals(int64_t output, int64_t channel, int64_t first, int64_t lines, int64_t columns) const {
    const int64_t y_stride = layout_.down.phases * convolution_.window.axes[2].output;
    if (layout_.JoinsLines(columns)) columns *= std::exchange(lines, 1);
    if (integers_ == nullptr) {
      for (int64_t index = 0; index < product_.outputs; ++index) {
        kernels_.store_lines({totals_.data() + index * totals_stride_ * width_, layout_.pitch(),
                              layout_.across.phases, TileOutputs() * totals_stride_, lines, columns,
                              convolution_.y.From(channel + index, first).data, y_stride,
                              convolution_.StoringAt(channel + index, first)});
      }
      return;
    }
    Matrix totals = Matrix::Of(reinterpret_cast<const float*>(totals_.data()), layout_.pitch());
    microkernels::Rescaling rescaling = integers_->rescaling.From(0, output);
    rescaling.y.row_stride = y_stride;
    for (int64_t index = 0; index < product_.outputs; ++index) {
      rescaling.y.data = convolution_.y.From(channel + index, first).data;
      conversions_.rescale_channel(totals, lines, columns, rescaling);
      totals.data += totals_stride_ * width_;
      ++rescaling.offsets;
      ++rescaling.scales;
      ++rescaling.bias;
    }
  }

  const Convolution& convolution_;
  const Filters& filters_;
  const microkernels::PlanarMicrokernels& kernels_;
  const microkernels::QuantizationMicrokernels& conversions_;
  const PlanarLayout& layout_;
  const PlanarIntegers* integers_;
  int64_t width_;  ///< Of an element, in bytes.
  int64_t copy_stride_;
  int64_t totals_stride_;
  ScratchBytes copies_;  ///< A row for each channel of each copy.
  ScratchBytes totals_;  ///< A row for each output of a tile, in each phase along the width.
  ScratchBytes channel_weights_;
  Scratch<PlanarTap> taps_;  ///< Those of each phase in turn.
  Scratch<int64_t> phase_starts_;
  /// The next call. It is changed in place, as copying it would wait for the stores of the one before.
  microkernels::PlanarProduct product_ = {};
};

}  // namespace

double PlanarCycles(const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  if (filters.inputs() == 0 || convolution.window.input_pixels() == 0) return HUGE_VAL;
  return PlanarLayout::Of(convolution, 1).cycles;
}

void RunPlanar(const ops::Context& context, const Convolution& convolution, const PlanarIntegers* integers) {
  const Filters& filters = convolution.filters;
  const int64_t pixels = convolution.is_transposed ? convolution.batch * convolution.window.input_pixels()
                                                   : convolution.output_pixels();
  const Team team = convolution.TeamFor(
      context, static_cast<double>(pixels) * static_cast<double>(filters.taps() * filters.group_inputs()) *
                   static_cast<double>(filters.outputs() + filters.groups()));
  const PlanarLayout layout = PlanarLayout::Of(convolution, team.threads());
  const int64_t planes = layout.deep.cells;
  const int64_t bands = DivideUp(layout.down.cells, layout.rows);
  const int64_t pieces = DivideUp(layout.across.cells, layout.columns);
  // The last piece has a whole vector too.
  const int64_t last_start = std::max<int64_t>(layout.across.cells - filters.kernel().lanes, 0);
  const auto start_of = [&](int64_t piece) {
    return piece < pieces ? std::min(piece * layout.columns, last_start) : layout.across.cells;
  };
  team.ForRanges(
      convolution.batch * filters.groups() * planes * bands * pieces, [&](int64_t begin, int64_t end) {
        PlanarWorker worker(convolution, layout, integers);
        // Image, group, plane, band and piece. Counting is cheaper than dividing, as blocks may be tiny.
        const std::array counts = {convolution.batch, filters.groups(), planes, bands, pieces};
        std::array<int64_t, 5> at = {};
        for (int64_t axis = std::ssize(at) - 1, rest = begin; axis >= 0; rest /= counts[axis--])
          at[axis] = rest % counts[axis];
        for (int64_t unit = begin; unit < end; ++unit) {
          worker.Convolve({at[0],
                           at[1],
                           at[2],
                           {at[3] * layout.rows, std::min((at[3] + 1) * layout.rows, layout.down.cells)},
                           {start_of(at[4]), start_of(at[4] + 1)}});
          for (size_t axis = at.size(); axis-- > 0 && ++at[axis] == counts[axis];) at[axis] = 0;
        }
      });
}

}  // namespace opweave::routines
