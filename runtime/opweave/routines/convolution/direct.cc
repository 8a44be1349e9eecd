#include "opweave/routines/convolution/direct.h"

#include <cstring>

#include "opweave/routines/convolution/axis_phase.h"
#include "opweave/routines/convolution/strips.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

constexpr int64_t kMostBlockPixels = 240;
/// With fewer channels, the taps in a row of the kernel are joined into one segment.
constexpr int64_t kShortSegment = 32;

using Coordinates = std::array<int64_t, kMaxSpatialAxes>;

using Phase = std::array<AxisPhase, kMaxSpatialAxes>;

/// Cells that follow each other along the width.
struct CellRun {
  int64_t image;
  Coordinates first;
  int64_t count;
};

/// The cells of one block, in one phase, for some strips.
class PhaseBlock {
 public:
  PhaseBlock(const Convolution& convolution, const Phase& phase, std::span<const CellRun> runs)
      : convolution_(convolution),
        filters_(convolution.filters),
        phase_(phase),
        runs_(runs),
        joined_taps_(JoinedTaps(convolution)),
        row_segments_(phase[2].taps / joined_taps_),
        segment_length_(joined_taps_ * filters_.group_inputs()) {
    for (const CellRun& run : runs) rows_ += run.count;
  }

  void Multiply(Interval strips) const {
    const int64_t width = convolution_.x.width;
    const int64_t segments = segment_length_ > 0 ? phase_[0].taps * phase_[1].taps * row_segments_ : 0;
    const int64_t pieces = std::max<int64_t>(DivideUp(segment_length_, kMostStripRows), 1);
    const int64_t most_segments =
        std::clamp<int64_t>(kMostStripRows / std::max<int64_t>(segment_length_, 1), 1, kMostSegments);
    const int64_t rounds = std::max<int64_t>(DivideUp(segments, most_segments), 1);
    const int64_t zero_bytes = joined_taps_ * filters_.inputs() * width;
    const Scratch<const void*> table(most_segments * rows_);
    const ScratchBytes zeros(zero_bytes + (joined_taps_ > 1 ? most_segments * rows_ * zero_bytes : 0));
    std::memset(zeros.data(), 0, zero_bytes);
    int64_t b_rows[kMostSegments] = {};
    int64_t c_rows[kMostBlockPixels];
    ListOutputs(c_rows);
    const int64_t left = filters_.Strip(strips.begin).left;
    Coordinates tap = {};
    for (int64_t round = 0; round < rounds; ++round) {
      const Interval some = PartOf(segments, rounds, round);
      std::byte* patches = zeros.data() + zero_bytes;
      for (int64_t index = 0; index < some.size(); ++index, Advance(tap))
        b_rows[index] = PointAt(tap, zeros.data(), patches, table.data() + index * rows_);
      for (int64_t piece = 0; piece < pieces; ++piece) {
        const Interval depth = PartOf(segment_length_, pieces, piece);
        const bool is_last = round + 1 == rounds && piece + 1 == pieces;
        const int64_t first_row = b_rows[0] + depth.begin;
        MultiplyStrips(filters_, strips,
                       {.a_table = table.data(),
                        .a_offset = depth.begin,
                        .b_offsets = b_rows,
                        .c_stride = convolution_.y.row_stride,
                        .c_rows = c_rows,
                        .rows = rows_,
                        .segments = some.size(),
                        .depth = depth.size(),
                        .accumulate = round + piece > 0,
                        .store = is_last ? convolution_.StoringAt(0, left) : microkernels::StoreOptions()},
                       convolution_.y.From(0, left), {first_row, first_row + some.size() * depth.size()},
                       depth.begin);
      }
    }
  }

 private:
  void ListOutputs(int64_t* pixels) const {
    for (const CellRun& run : runs_) {
      int64_t pixel = run.image;
      for (size_t axis = 0; axis < kMaxSpatialAxes; ++axis) {
        pixel = pixel * convolution_.window.axes[axis].output + phase_[axis].first_output +
                run.first[axis] * phase_[axis].output_step;
      }
      for (int64_t cell = 0; cell < run.count; ++cell) *pixels++ = pixel + cell * phase_[2].output_step;
    }
  }

  /// To the next segment.
  void Advance(Coordinates& tap) const {
    if (++tap[2] < row_segments_) return;
    tap[2] = 0;
    if (++tap[1] < phase_[1].taps) return;
    tap = {tap[0] + 1, 0, 0};
  }

  /// Lists where each row finds a segment: in the image, among the zeros, or, if it lies partly in the
  /// padding, in a new patch. Returns the segment's first row of weights.
  int64_t PointAt(const Coordinates& tap, const std::byte* zeros, std::byte*& patches,
                  const void** starts) const {
    const auto& [deep, down, across] = convolution_.window.axes;
    const int64_t pixel_bytes = convolution_.x.row_stride * convolution_.x.width;
    const int64_t step = phase_[2].cell_step;
    const int64_t last_start = across.input - joined_taps_;
    for (const CellRun& run : runs_) {
      const int64_t plane = phase_[0].PlaceOf(run.first[0], tap[0]);
      const int64_t row = phase_[1].PlaceOf(run.first[1], tap[1]);
      const void** const end = starts + run.count;
      if (plane < 0 || plane >= deep.input || row < 0 || row >= down.input) {
        starts = std::fill_n(starts, run.count, zeros);
        continue;
      }
      const std::byte* line =
          convolution_.x.From(((run.image * deep.input + plane) * down.input + row) * across.input).data;
      for (int64_t place = phase_[2].PlaceOf(run.first[2], tap[2]); starts != end; ++starts, place += step) {
        if (place >= 0 && place <= last_start) {
          const bool all_fit = place + (end - starts - 1) * step <= last_start;
          const int64_t count = all_fit ? end - starts : (last_start - place) / step + 1;
          const std::byte* start = line + place * pixel_bytes;
          for (int64_t cell = 0; cell < count; ++cell) starts[cell] = start + cell * step * pixel_bytes;
          starts += count - 1;
          place += (count - 1) * step;
          continue;
        }
        const Interval inside{std::max<int64_t>(place, 0), std::min(place + joined_taps_, across.input)};
        *starts = inside.size() > 0 ? patches : zeros;
        if (inside.size() <= 0) continue;
        std::memset(patches, 0, joined_taps_ * pixel_bytes);
        std::memcpy(patches + (inside.begin - place) * pixel_bytes, line + inside.begin * pixel_bytes,
                    inside.size() * pixel_bytes);
        patches += joined_taps_ * pixel_bytes;
      }
    }
    int64_t number = 0;
    for (size_t axis = 0; axis < kMaxSpatialAxes; ++axis)
      number = number * convolution_.window.axes[axis].kernel + phase_[axis].NumberOf(tap[axis]);
    return number * filters_.group_inputs();
  }

  const Convolution& convolution_;
  const Filters& filters_;
  const Phase& phase_;
  std::span<const CellRun> runs_;
  int64_t joined_taps_;
  int64_t row_segments_;
  int64_t segment_length_;
  int64_t rows_ = 0;
};

Coordinates CellsOf(const Convolution& convolution) {
  Coordinates cells;
  std::ranges::transform(convolution.window.axes, cells.begin(), [&](const WindowAxis& axis) {
    return convolution.is_transposed ? DivideUp(axis.output, axis.stride) : axis.output;
  });
  return cells;
}

/// The cells of a block, numbered over the whole batch, that have an output in a phase.
std::span<const CellRun> RunsOf(const Coordinates& grid, Interval cells, const Phase& phase, CellRun* runs) {
  size_t count = 0;
  for (int64_t cell = cells.begin; cell < cells.end;) {
    const int64_t row = cell / grid[2];
    const Coordinates first = {row / grid[1] % grid[0], row % grid[1], cell % grid[2]};
    const int64_t length = std::min(cells.end - cell, grid[2] - first[2]);
    if (first[0] < phase[0].outputs && first[1] < phase[1].outputs && first[2] < phase[2].outputs)
      runs[count++] = {row / grid[1] / grid[0], first, std::min(length, phase[2].outputs - first[2])};
    cell += length;
  }
  return {runs, count};
}

/// Computes and finishes every phase of some cells.
void ConvolveTransposedCells(const Convolution& convolution, Interval cells, Interval strips) {
  const auto& [deep, down, across] = convolution.window.axes;
  const Coordinates grid = CellsOf(convolution);
  CellRun runs[kMostBlockPixels];
  for (int64_t plane = 0; plane < std::min(deep.stride, deep.output); ++plane) {
    for (int64_t row = 0; row < std::min(down.stride, down.output); ++row) {
      Phase phase = {AxisPhase(deep, plane), AxisPhase(down, row), AxisPhase(across, 0)};
      // The first phase along the width has every cell, so it goes last.
      std::span<const CellRun> some;
      for (int64_t column = std::min(across.stride, across.output); column-- > 0;) {
        phase[2] = AxisPhase(across, column);
        some = RunsOf(grid, cells, phase, runs);
        if (!some.empty()) PhaseBlock(convolution, phase, some).Multiply(strips);
      }
      for (const CellRun& run : some) {
        const int64_t line = ((run.image * deep.output + run.first[0] * deep.stride + plane) * down.output +
                              run.first[1] * down.stride + row) *
                             across.output;
        convolution.Finish({line + run.first[2] * across.stride,
                            line + std::min((run.first[2] + run.count) * across.stride, across.output)},
                           convolution.filters.ColumnsOf(strips));
      }
    }
  }
}

/// As ConvolvePointwise.
void ConvolveRows(const Filters& filters, Interval strips, const Matrix& x, int64_t rows, const Matrix& y,
                  const microkernels::StoreOptions& store) {
  const int64_t products = filters.taps() * filters.group_inputs();
  const int64_t pieces = DivideUp(products, kMostStripRows);
  for (int64_t piece = 0; piece < pieces; ++piece) {
    const Interval depth = PartOf(products, pieces, piece);
    MultiplyStrips(filters, strips,
                   {.a = x.From(0, depth.begin).data,
                    .a_stride = x.row_stride,
                    .c_stride = y.row_stride,
                    .rows = rows,
                    .depth = depth.size(),
                    .accumulate = piece > 0,
                    .store = piece + 1 == pieces ? store : microkernels::StoreOptions()},
                   y, depth, depth.begin);
  }
}

/// The same for one row, as in a block that squeezes and excites.
void ConvolveOnePixel(const Filters& filters, Interval strips, const Matrix& x, const Matrix& y,
                      const microkernels::StoreOptions& store) {
  const microkernels::ConvolutionMicrokernel& kernel = filters.kernel();
  const int64_t left = filters.Strip(strips.begin).left;
  const int64_t products = filters.taps() * filters.inputs();
  for (int64_t index = strips.begin; index < strips.end; index += kernel.row_strips) {
    const Interval some{index, std::min(index + kernel.row_strips, strips.end)};
    const FilterStrip first = filters.Strip(index);
    const Matrix target = y.From(0, first.left - left);
    const microkernels::StoreOptions storing = store.From(target.data - y.data);
    if (filters.ColumnsOf(some).size() < kernel.row_strips * kernel.tile_columns) {
      ConvolveRows(filters, some, x, 1, target, storing);
      continue;
    }
    Interruption::Check();
    kernel.multiply_row({.a = x.data,
                         .b = first.weights.data,
                         .c = target.data,
                         .depth = products,
                         .bias = first.bias,
                         .store = storing},
                        (1 + products) * kernel.tile_columns);
  }
}

}  // namespace

bool IsPlainProduct(const Convolution& convolution) {
  const auto covers_input = [](const WindowAxis& axis) {
    return axis.kernel == axis.input && !IsPadded(axis);
  };
  const Filters& filters = convolution.filters;
  return !convolution.is_transposed && filters.inputs() > 0 &&
         (std::ranges::all_of(convolution.window.axes, IsPointwise) ||
          (filters.groups() == 1 && std::ranges::all_of(convolution.window.axes, covers_input)));
}

int64_t JoinedTaps(const Convolution& convolution) {
  const WindowAxis& across = convolution.window.axes[2];
  const int64_t channels = convolution.filters.inputs();
  return !convolution.is_transposed && convolution.filters.groups() == 1 && across.dilation == 1 &&
                 channels < kShortSegment && across.kernel * channels <= kMostStripRows
             ? across.kernel
             : 1;
}

void ConvolvePointwise(const Filters& filters, Interval strips, const Matrix& x, int64_t rows,
                       const Matrix& y, const microkernels::StoreOptions& store) {
  if (rows == 1 && filters.groups() == 1) return ConvolveOnePixel(filters, strips, x, y, store);
  ConvolveRows(filters, strips, x, rows, y, store);
}

void ConvolvePixels(const Convolution& convolution, Interval pixels, Interval strips) {
  const auto& axes = convolution.window.axes;
  if (IsPlainProduct(convolution)) {
    Matrix x = convolution.x;
    x.row_stride *= convolution.filters.taps();
    const int64_t left = convolution.filters.Strip(strips.begin).left;
    return ConvolvePointwise(convolution.filters, strips, x.From(pixels.begin), pixels.size(),
                             convolution.y.From(pixels.begin, left),
                             convolution.StoringAt(pixels.begin, left));
  }
  const Phase phase = {AxisPhase(axes[0]), AxisPhase(axes[1]), AxisPhase(axes[2])};
  CellRun runs[kMostBlockPixels];
  PhaseBlock(convolution, phase, RunsOf(CellsOf(convolution), pixels, phase, runs)).Multiply(strips);
}

void RunDirect(const ops::Context& context, const Convolution& convolution) {
  // The pixels of a block stay in the second-level cache, with their results, while the strips pass by.
  constexpr int64_t kBlockElements = 64 << 10;
  constexpr int64_t kFewestBlockPixels = 48;
  constexpr int64_t kMostBlockColumns = 512;
  const Filters& filters = convolution.filters;
  const int64_t tile_rows = filters.kernel().tile_rows;
  const int64_t cells = convolution.batch * ElementCount(CellsOf(convolution));
  const int64_t weights = filters.taps() * filters.group_inputs() * filters.outputs();
  const Team team = convolution.TeamFor(
      context,
      static_cast<double>(std::max<int64_t>(cells, 16)) *
          static_cast<double>(filters.taps() * filters.group_inputs()) *
          static_cast<double>(std::max(filters.outputs(), filters.strips() * filters.kernel().lanes)));
  const int64_t threads = team.threads();
  const int64_t block_pixels =
      std::clamp(kBlockElements / std::max<int64_t>(std::min(filters.inputs(), kMostStripRows) +
                                                        std::min(filters.outputs(), kMostBlockColumns),
                                                    1),
                 kFewestBlockPixels, kMostBlockPixels) /
      tile_rows * tile_rows;
  int64_t blocks = DivideUp(cells, block_pixels);
  int64_t bands = DivideUp(filters.strips(), kMostBlockColumns / filters.kernel().tile_columns);
  // Each thread reads all of the smaller operand, and its share of the larger.
  const bool shares_weights =
      weights > convolution.batch * convolution.window.input_pixels() * filters.inputs() &&
      filters.strips() >= threads;
  if (shares_weights) {
    bands = std::min(RoundUp(std::max(bands, DivideUp(2 * threads, blocks)), threads), filters.strips());
    if (filters.strips() % threads != 0 && filters.strips() < 8 * threads) blocks = RoundUp(blocks, threads);
  } else {
    blocks = RoundUp(blocks, threads);
  }
  team.ForRanges(blocks * bands, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      const Interval block = PartOf(cells, blocks, shares_weights ? unit % blocks : unit / bands, tile_rows);
      const Interval strips = PartOf(filters.strips(), bands, shares_weights ? unit / blocks : unit % bands);
      if (block.size() == 0) continue;
      if (convolution.is_transposed) {
        ConvolveTransposedCells(convolution, block, strips);
      } else {
        ConvolvePixels(convolution, block, strips);
        convolution.Finish(block, filters.ColumnsOf(strips));
      }
    }
  });
}

}  // namespace opweave::routines
