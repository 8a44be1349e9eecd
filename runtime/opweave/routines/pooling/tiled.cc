#include "opweave/routines/pooling/tiled.h"

#include <utility>

#include "opweave/microkernels/pooling.h"

namespace opweave::routines {
namespace {

using microkernels::PoolWindows;
using runtime::DivideUp;

/// A tile with a lane for each window has at least as many as the microkernel's widest vector.
constexpr int64_t kFewestWindows = 32;
/// The most elements that a tile of several windows folds, so that a stop is noticed soon.
constexpr int64_t kPoolTileWork = int64_t{1} << 22;

int64_t MostTaps(const WindowAxis& axis) { return std::clamp<int64_t>(axis.input, 1, axis.kernel); }

/// The distance that this many windows cover.
int64_t SpanOf(const WindowAxis& axis, int64_t windows) {
  return (windows - 1) * axis.stride + axis.extent();
}

/// Its lines are copied whole, with their padding, so most of them must lie under a window.
bool SuitsLanesInWindows(const WindowAxis& axis) {
  const bool are_dense = axis.stride <= microkernels::kWidestWindowStep ||
                         (axis.stride <= 2 * axis.kernel && axis.dilation == 1 && axis.output >= 4);
  return are_dense && axis.extent() <= 2 * axis.input + 64;
}

/// Cuts the output into tiles of some rows and columns at one depth, or of several whole planes.
class TiledPool {
 public:
  TiledPool(const ops::Context& context, const PoolProblem& problem, int32_t element_type, const std::byte* x,
            std::byte* y)
      : context_(context),
        problem_(problem),
        depth_(problem.window.axes[0]),
        height_(problem.window.axes[1]),
        width_(problem.window.axes[2]),
        kernels_(microkernels::PoolingFor(
            problem.pooling == Pooling::kMax ? microkernels::PoolFold::kMax : microkernels::PoolFold::kSum,
            element_type, context.instruction_set())),
        x_(x),
        y_(y),
        bytes_(static_cast<int64_t>(runtime::ElementSize(element_type))),
        pads_lines_(problem.channels == 1 && SuitsLanesInWindows(width_)) {
    const int64_t room = kPoolTileBytes / bytes_;
    const int64_t window_work = problem.channels * MostTaps(width_);
    // Neighbouring tiles both fold the columns that they share, so a tile spans at least two windows.
    columns_ = EvenPart(width_.output,
                        std::min(std::max(std::max(room / problem.channels, width_.extent()) / width_.stride,
                                          pads_lines_ ? kFewestWindows : 1),
                                 kPoolTileWork / window_work));
    const int64_t span = SpanOf(width_, columns_);
    pitch_ = pads_lines_ ? span + microkernels::SpareAfterWindows(width_.stride, bytes_)
                         : std::clamp<int64_t>(width_.input, 1, span) * problem.channels;
    const int64_t lines =
        std::min(room / pitch_, kPoolTileWork / (pitch_ * MostTaps(height_) + columns_ * window_work));
    const bool is_flat = IsPointwise(depth_);
    rows_ = EvenPart(height_.output, is_flat ? lines : lines / height_.stride / MostTaps(depth_));
    if (is_flat && depth_.output == 1 && rows_ == height_.output && columns_ == width_.output)
      planes_ = EvenPart(problem.planes, lines / rows_);
    column_tiles_ = DivideUp(width_.output, columns_);
    row_tiles_ = DivideUp(height_.output, rows_);
  }

  int64_t tiles() const {
    return DivideUp(problem_.planes, planes_) * depth_.output * row_tiles_ * column_tiles_;
  }

  void Run(int64_t begin, int64_t end) const {
    const int64_t slice_rows = IsPointwise(depth_) ? 0 : std::min(SpanOf(height_, rows_), height_.input);
    const auto slice = context_.Scratch<std::byte>((slice_rows * pitch_ + 1) * bytes_);
    const auto lines = context_.Scratch<std::byte>(planes_ * rows_ * pitch_ * bytes_);
    const auto counts = context_.Scratch<std::byte>((planes_ * rows_ + columns_) * bytes_);
    const Buffers buffers{slice.data(), lines.data(), counts.data(),
                          counts.data() + planes_ * rows_ * bytes_};
    for (int64_t index = begin; index < end; ++index) {
      context_.CheckStop();
      const Tile tile = TileAt(index);
      if (index == begin || column_tiles_ > 1) PrepareColumns(tile.columns, buffers);
      if (divides()) CountLines(tile, buffers.line_counts);
      RunTile(tile, buffers);
    }
  }

 private:
  struct Tile {
    Interval planes;
    int64_t depth;
    Interval rows;
    Interval columns;
  };

  struct Buffers {
    std::byte* slice;  ///< Input rows, folded along the depth.
    std::byte* lines;  ///< A line for each output row, folded along the height too.
    std::byte* line_counts;
    std::byte* column_counts;
  };

  /// Where an axis lies in memory: `first` is the place that `data` points to.
  struct Source {
    const std::byte* data;
    int64_t first;
    int64_t pitch;
  };

  bool divides() const {
    return problem_.pooling == Pooling::kMean || problem_.pooling == Pooling::kPaddedMean;
  }

  Tile TileAt(int64_t index) const {
    const auto part = [](int64_t at, int64_t size, int64_t count) {
      return Interval{at * size, std::min((at + 1) * size, count)};
    };
    const int64_t band = index / column_tiles_;
    const int64_t slice = band / row_tiles_;
    return {part(slice / depth_.output, planes_, problem_.planes), slice % depth_.output,
            part(band % row_tiles_, rows_, height_.output),
            part(index % column_tiles_, columns_, width_.output)};
  }

  double DivisorOf(WindowAxis axis, int64_t out) const {
    if (problem_.pooling == Pooling::kPaddedMean)
      axis.input += std::exchange(axis.pad_before, 0) + axis.pad_after;
    return static_cast<double>(axis.TapsOf(out).size());
  }

  void SetCount(std::byte* counts, int64_t index, double count) const {
    if (bytes_ == sizeof(double)) {
      reinterpret_cast<double*>(counts)[index] = count;
    } else {
      reinterpret_cast<float*>(counts)[index] = static_cast<float>(count);
    }
  }

  void CountLines(const Tile& tile, std::byte* counts) const {
    const int64_t rows = tile.rows.size();
    for (int64_t row = 0; row < rows; ++row) {
      const double count = DivisorOf(depth_, tile.depth) * DivisorOf(height_, tile.rows.begin + row);
      for (int64_t plane = 0; plane < tile.planes.size(); ++plane)
        SetCount(counts, plane * rows + row, count);
    }
  }

  /// How much padding a line has before its first column of the input.
  int64_t MarginOf(Interval columns) const {
    return pads_lines_ ? std::clamp<int64_t>(-width_.PlaceOf(columns.begin, 0), 0, pitch_ - 1) : 0;
  }

  /// What all tiles of these columns share: their divisors, and the padding of their lines.
  void PrepareColumns(Interval columns, const Buffers& buffers) const {
    for (int64_t column = 0; divides() && column < columns.size(); ++column)
      SetCount(buffers.column_counts, column, DivisorOf(width_, columns.begin + column));
    if (!pads_lines_) return;
    const int64_t margin = MarginOf(columns);
    // A window without taps gives the value that changes no fold.
    for (const Interval part :
         {Interval{0, margin}, Interval{margin + width_.InputsOf(columns).size(), pitch_}}) {
      kernels_.lanes_in_taps({.x = buffers.lines,
                              .y = buffers.lines + part.begin * bytes_,
                              .lines = {planes_ * rows_, 0, pitch_},
                              .length = part.size()});
    }
  }

  /// Folds the windows of some outputs. `job` has all that does not depend on the axis.
  void FoldAxis(const WindowAxis& axis, Interval outputs, Source source, int64_t y_pitch,
                PoolWindows job) const {
    // Steps beyond the input are never taken, and their strides could overflow.
    job.tap_stride = std::min(axis.dilation, axis.input) * source.pitch;
    job.windows = {1, std::min(axis.stride, axis.input) * source.pitch, y_pitch};
    for (int64_t out = outputs.begin; out < outputs.end; out += job.windows.count) {
      const Interval taps = axis.TapsOf(out);
      job.taps = taps.size();
      job.windows.count =
          job.taps == axis.kernel ? std::min(axis.OutputsOf(axis.kernel - 1).end, outputs.end) - out : 1;
      job.x = source.data;
      if (job.taps > 0) job.x += (axis.PlaceOf(out, taps.begin) - source.first) * source.pitch * bytes_;
      kernels_.lanes_in_taps(job);
      job.y += job.windows.count * y_pitch * bytes_;
      if (job.window_counts != nullptr) job.window_counts += job.windows.count * bytes_;
    }
  }

  void RunTile(const Tile& tile, const Buffers& buffers) const {
    const int64_t channels = problem_.channels;
    const Interval columns = width_.InputsOf(tile.columns);
    const int64_t length = columns.size() * channels;
    const int64_t row_pitch = width_.input * channels;
    const int64_t slice_pitch = height_.input * row_pitch;
    const int64_t plane_pitch = depth_.input * slice_pitch;
    const std::byte* plane = x_;
    if (plane_pitch > 0) plane += (tile.planes.begin * plane_pitch + columns.begin * channels) * bytes_;

    Source rows{buffers.slice, 0, pitch_};
    if (IsPointwise(depth_)) {
      rows = {plane + tile.depth * slice_pitch * bytes_, 0, row_pitch};
    } else if (const Interval read = height_.InputsOf(tile.rows); read.size() > 0) {
      rows.first = read.begin;
      const int64_t step = plane_pitch > 0 ? row_pitch : 0;
      FoldAxis(depth_, {tile.depth, tile.depth + 1}, {plane + read.begin * step * bytes_, 0, slice_pitch}, 0,
               {.x = nullptr, .y = buffers.slice, .lines = {read.size(), step, pitch_}, .length = length});
    }

    Source lines{buffers.lines, columns.begin, channels};
    int64_t line_pitch = pitch_;
    if (IsPointwise(height_) && !pads_lines_) {
      lines.data = rows.data + (tile.rows.begin - rows.first) * rows.pitch * bytes_;
      line_pitch = rows.pitch;
    } else {
      FoldAxis(height_, tile.rows, rows, pitch_,
               {.x = nullptr,
                .y = buffers.lines + MarginOf(tile.columns) * bytes_,
                .lines = {tile.planes.size(), plane_pitch, rows_ * pitch_},
                .length = length});
    }

    const int64_t first_row =
        (tile.planes.begin * depth_.output + tile.depth) * height_.output + tile.rows.begin;
    PoolWindows job{.x = lines.data,
                    .y = y_ + (first_row * width_.output + tile.columns.begin) * channels * bytes_,
                    .lines = {tile.planes.size() * tile.rows.size(), line_pitch, width_.output * channels},
                    .length = channels,
                    .line_counts = divides() ? buffers.line_counts : nullptr,
                    .window_counts = divides() ? buffers.column_counts : nullptr};
    if (!pads_lines_) return FoldAxis(width_, tile.columns, lines, channels, job);
    job.windows = {tile.columns.size(), width_.stride, 1};
    job.taps = width_.kernel;
    job.tap_stride = width_.dilation;
    kernels_.lanes_in_windows(job);
  }

  const ops::Context& context_;
  const PoolProblem& problem_;
  const WindowAxis& depth_;
  const WindowAxis& height_;
  const WindowAxis& width_;
  const microkernels::PoolingMicrokernels& kernels_;
  const std::byte* x_;
  std::byte* y_;
  int64_t bytes_;    ///< Of an element.
  bool pads_lines_;  ///< Whether lines hold their padding, so that each lane can take a window.
  int64_t pitch_;    ///< Of the buffers' rows, in elements.
  int64_t planes_ = 1;
  int64_t rows_;
  int64_t columns_;
  int64_t row_tiles_;
  int64_t column_tiles_;
};

}  // namespace

void PoolInTiles(const ops::Context& context, const PoolProblem& problem, int32_t element_type,
                 const std::byte* x, std::byte* y, const runtime::Team& team) {
  const TiledPool pool(context, problem, element_type, x, y);
  team.ForRanges(pool.tiles(), [&pool](int64_t begin, int64_t end) { pool.Run(begin, end); });
}

}  // namespace opweave::routines
