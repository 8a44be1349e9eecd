#include "opweave/routines/convolution/tapwise.h"

#include "opweave/base/interruption.h"
#include "opweave/routines/convolution/strips.h"

namespace opweave::routines {
namespace {

/// Some consecutive lines of y, which may span images, for some strips.
class TapwiseBlock {
 public:
  TapwiseBlock(const Convolution& convolution, Interval lines, Interval strips)
      : convolution_(convolution),
        filters_(convolution.filters),
        lines_(lines),
        strips_(strips),
        columns_(filters_.ColumnsOf(strips)) {}

  void Convolve() {
    const auto& [deep, down, across] = convolution_.window.axes;
    const Interval pixels{lines_.begin * across.output, lines_.end * across.output};
    FillWithBias(pixels);
    int64_t tap = 0;
    for (int64_t i = 0; i < deep.kernel; ++i) {
      for (int64_t j = 0; j < down.kernel; ++j) {
        for (int64_t k = 0; k < across.kernel; ++k, ++tap) {
          // Taps that reach nothing take time too.
          if (tap % 64 == 0) runtime::Interruption::Check();
          AddTap(tap, i, j, k);
        }
      }
    }
    convolution_.Finish(pixels, columns_);
  }

 private:
  static constexpr int64_t kMostRows = 240;

  /// As a product without depth.
  void FillWithBias(Interval pixels) const {
    MultiplyStrips(filters_, strips_,
                   {.c_stride = convolution_.y.row_stride, .rows = pixels.size(), .segments = 0},
                   convolution_.y.From(pixels.begin, columns_.begin), {0, 0}, 0);
  }

  /// Which of so many lines the block has, counted from the first of them. It must have some.
  Interval LinesFrom(int64_t first, int64_t count) const {
    return {std::max<int64_t>(lines_.begin - first, 0), std::min(lines_.end - first, count)};
  }

  /// `tap` is the number of the one at (i, j, k).
  void AddTap(int64_t tap, int64_t i, int64_t j, int64_t k) {
    const auto& [deep, down, across] = convolution_.window.axes;
    const int64_t image_lines = deep.output * down.output;
    const Interval columns = InputsReaching(across, {0, across.output}, k);
    if (columns.size() == 0) return;
    for (int64_t image = lines_.begin / image_lines; image * image_lines < lines_.end; ++image) {
      const Interval lines = LinesFrom(image * image_lines, image_lines);
      const Interval planes =
          InputsReaching(deep, {lines.begin / down.output, runtime::DivideUp(lines.end, down.output)}, i);
      for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
        const int64_t first_line = image * image_lines + deep.PlaceOf(plane, i) * down.output;
        const Interval rows = InputsReaching(down, LinesFrom(first_line, down.output), j);
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          const int64_t input = ((image * deep.input + plane) * down.input + row) * across.input;
          const int64_t output = (first_line + down.PlaceOf(row, j)) * across.output;
          for (int64_t column = columns.begin; column < columns.end; ++column) {
            inputs_[listed_] = convolution_.x.From(input + column).data;
            outputs_[listed_] = output + across.PlaceOf(column, k);
            if (++listed_ == kMostRows) MultiplyListed(tap);
          }
        }
      }
    }
    if (listed_ > 0) MultiplyListed(tap);
  }

  void MultiplyListed(int64_t tap) {
    const int64_t first_row = tap * filters_.group_inputs();
    const int64_t pieces = runtime::DivideUp(filters_.group_inputs(), kMostStripRows);
    for (int64_t piece = 0; piece < pieces; ++piece) {
      const Interval depth = PartOf(filters_.group_inputs(), pieces, piece);
      MultiplyStrips(filters_, strips_,
                     {.a_table = inputs_,
                      .a_offset = depth.begin,
                      .b_offsets = &first_row,
                      .c_stride = convolution_.y.row_stride,
                      .c_rows = outputs_,
                      .rows = listed_,
                      .depth = depth.size(),
                      .accumulate = true},
                     convolution_.y.From(0, columns_.begin), {first_row + depth.begin, first_row + depth.end},
                     depth.begin);
    }
    listed_ = 0;
  }

  const Convolution& convolution_;
  const Filters& filters_;
  Interval lines_;
  Interval strips_;
  Interval columns_;
  int64_t listed_ = 0;
  const void* inputs_[kMostRows];
  int64_t outputs_[kMostRows];
};

}  // namespace

void RunTapwise(const ops::Context& context, const Convolution& convolution) {
  using runtime::DivideUp;
  // Every tap passes over the results of a block, so they stay in the second-level cache.
  constexpr int64_t kBlockElements = 128 << 10;
  const Filters& filters = convolution.filters;
  const auto& [deep, down, across] = convolution.window.axes;
  const runtime::Team team = convolution.TeamFor(
      context,
      ProductOf(std::max<int64_t>(convolution.batch * convolution.window.input_pixels(), 16), filters.taps(),
                filters.group_inputs(), filters.strips(), filters.kernel().tile_columns));
  const int64_t lines = convolution.batch * deep.output * down.output;
  // Each block reads all weights of its strips, so a block has few strips and many lines.
  const int64_t most_lines =
      std::max<int64_t>(kBlockElements / filters.kernel().tile_columns / across.output, 1);
  const int64_t most_strips = std::max<int64_t>(most_lines / lines, 1);
  const int64_t bands =
      std::min(runtime::RoundUp(DivideUp(filters.strips(), most_strips), team.threads()), filters.strips());
  const int64_t blocks = std::min(
      runtime::RoundUp(DivideUp(lines, most_lines), bands % team.threads() == 0 ? 1 : team.threads()), lines);
  team.ForRanges(bands * blocks, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      TapwiseBlock(convolution, PartOf(lines, blocks, unit % blocks),
                   PartOf(filters.strips(), bands, unit / blocks))
          .Convolve();
    }
  });
}

}  // namespace opweave::routines
