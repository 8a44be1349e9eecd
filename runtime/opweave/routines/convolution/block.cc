#include "opweave/routines/convolution/block.h"

#include "opweave/routines/convolution/depthwise.h"
#include "opweave/routines/convolution/direct.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::DepthwiseSource;
using microkernels::Matrix;

void RunPointwiseLayer(const BlockLayer& layer, Interval strips, const Matrix& x, int64_t pixels,
                       const Matrix& y, const void* residual = nullptr) {
  ConvolvePointwise(*layer.filters, strips, x, pixels, y, layer.activation.Storing(residual));
  Activate(layer.activation, y, pixels, layer.filters->ColumnsOf(strips).size(),
           layer.filters->instruction_set());
}

/// Some output rows of one image, for the channels of some strips of the expansion.
class BlockBand {
 public:
  BlockBand(const DepthwiseBlock& block, int64_t image, Interval rows, Interval strips)
      : block_(block),
        down_(block.window.axes[1]),
        across_(block.window.axes[2]),
        image_(image),
        rows_(rows),
        strips_(strips),
        channels_(block.expand.filters != nullptr ? block.expand.filters->ColumnsOf(strips)
                                                  : Interval{0, block.depthwise.filters->outputs()}),
        stride_(RoundUp(channels_.size(), block.depthwise.filters->kernel().lanes)),
        step_(RowsAtATime()),
        first_row_(InputRowsOf(rows).begin),
        ring_rows_(std::min((step_ - 1) * down_.stride + down_.extent(), down_.input)),
        ring_(block.expand.filters != nullptr ? ring_rows_ * across_.input * stride_ : 0),
        filtered_(block.project.filters != nullptr ? step_ * across_.output * stride_ : 0),
        sources_(down_.kernel) {}

  void Run() const {
    int64_t expanded_until = 0;
    for (int64_t top = rows_.begin; top < rows_.end; top += step_) {
      Interruption::Check();
      const Interval rows{top, std::min(top + step_, rows_.end)};
      const Interval inputs = InputRowsOf(rows);
      if (block_.expand.filters != nullptr) Expand({std::max(inputs.begin, expanded_until), inputs.end});
      expanded_until = inputs.end;
      const int64_t pixel = (image_ * down_.output + top) * across_.output;
      if (block_.project.filters == nullptr) {
        Filter(rows, block_.y.From(pixel, channels_.begin));
        continue;
      }
      const Matrix filtered = Matrix::Of(filtered_.data(), stride_);
      Filter(rows, filtered);
      RunPointwiseLayer(block_.project, {0, block_.project.filters->strips()}, filtered,
                        rows.size() * across_.output, block_.y.From(pixel),
                        block_.residual.data != nullptr ? block_.residual.From(pixel).data : nullptr);
    }
  }

 private:
  /// Enough for the products to pay for reading their weights.
  int64_t RowsAtATime() const {
    constexpr int64_t kStepPixels = 56;
    return DivideUp(rows_.size(), DivideUp(rows_.size(), DivideUp(kStepPixels, across_.output)));
  }

  Interval InputRowsOf(Interval rows) const {
    return {std::clamp<int64_t>(down_.PlaceOf(rows.begin, 0), 0, down_.input),
            std::clamp<int64_t>(down_.PlaceOf(rows.end - 1, 0) + down_.extent(), 0, down_.input)};
  }

  Matrix InputRow(int64_t row) const { return block_.x.From((image_ * down_.input + row) * across_.input); }

  Matrix ExpandedRow(int64_t row) const {
    if (block_.expand.filters == nullptr) return InputRow(row);
    return Matrix::Of(ring_.data(), stride_).From((row - first_row_) % ring_rows_ * across_.input);
  }

  void Expand(Interval rows) const {
    for (int64_t row = rows.begin; row < rows.end;) {
      const int64_t count = std::min(rows.end - row, ring_rows_ - (row - first_row_) % ring_rows_);
      RunPointwiseLayer(block_.expand, strips_, InputRow(row), count * across_.input, ExpandedRow(row));
      row += count;
    }
  }

  void Filter(Interval rows, const Matrix& target) const {
    const auto& [filters, activation] = block_.depthwise;
    const auto kernel = microkernels::DepthwiseFor(kFloat32, filters->instruction_set());
    const Matrix weights = filters->Strip(0).weights;
    microkernels::DepthwiseRow call =
        DepthwiseRowOf(*filters, across_, {0, across_.output}, channels_,
                       block_.expand.filters != nullptr ? stride_ : block_.x.row_stride, target,
                       activation.Storing(nullptr));
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Interval taps = down_.TapsOf(row);
      for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
        sources_[tap - taps.begin] = {ExpandedRow(down_.PlaceOf(row, tap)).data,
                                      weights.From(tap * across_.kernel, channels_.begin).data};
      }
      const Matrix line = target.From((row - rows.begin) * across_.output);
      call.sources = {sources_.data(), static_cast<size_t>(taps.size())};
      call.y = line.data;
      kernel(call);
      Activate(activation, line, across_.output, channels_.size(), filters->instruction_set());
    }
  }

  const DepthwiseBlock& block_;
  const WindowAxis& down_;
  const WindowAxis& across_;
  int64_t image_;
  Interval rows_;
  Interval strips_;
  Interval channels_;
  int64_t stride_;
  int64_t step_;
  int64_t first_row_;
  int64_t ring_rows_;
  Scratch<float> ring_;  ///< The latest expanded rows.
  Scratch<float> filtered_;
  Scratch<DepthwiseSource> sources_;
};

Team TeamForBlock(const ops::Context& context, const DepthwiseBlock& block) {
  const int64_t pixels = block.batch * std::max(block.window.input_pixels(), block.window.output_pixels());
  return context.TeamFor(pixels * block.depthwise.filters->outputs(), kFloat32);
}

/// Neighbouring bands both expand the rows between them, so each thread gets few.
void RunByRows(const Team& team, const DepthwiseBlock& block) {
  constexpr int64_t kBandRows = 14;
  const int64_t height = block.window.axes[1].output;
  const int64_t rows = block.batch * height;
  const int64_t bands =
      std::min(team.threads() * std::clamp<int64_t>(rows / team.threads() / kBandRows, 1,
                                                    std::max<int64_t>(block.batch / team.threads(), 2)),
               rows);
  const Interval strips{0, block.expand.filters != nullptr ? block.expand.filters->strips() : 1};
  team.ForRanges(bands, [&](int64_t begin, int64_t end) {
    const int64_t last = PartOf(rows, bands, end - 1).end;
    for (int64_t row = PartOf(rows, bands, begin).begin; row < last;) {
      const int64_t count = std::min(last - row, height - row % height);
      BlockBand(block, row / height, {row % height, row % height + count}, strips).Run();
      row += count;
    }
  });
}

/// For a block without a projection.
void RunByChannels(const Team& team, const DepthwiseBlock& block) {
  constexpr int64_t kBandChannels = 64;
  const Filters& expand = *block.expand.filters;
  const int64_t bands =
      std::min(RoundUp(DivideUp(expand.outputs(), kBandChannels), team.threads()), expand.strips());
  team.ForRanges(bands * block.batch, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit) {
      BlockBand(block, unit % block.batch, {0, block.window.axes[1].output},
                PartOf(expand.strips(), bands, unit / block.batch))
          .Run();
    }
  });
}

}  // namespace

void RunDepthwiseBlock(const ops::Context& context, const DepthwiseBlock& block) {
  // A smaller image stays in the cache whole. Threads then share the weights, which are the larger operand.
  constexpr int64_t kCachedElements = 128 << 10;
  const Team team = TeamForBlock(context, block);
  const int64_t pixels = block.batch * block.window.output_pixels();
  const int64_t channels = block.depthwise.filters->outputs();
  if (pixels * channels > kCachedElements) return RunByRows(team, block);

  const Scratch<float> filtered(block.project.filters != nullptr ? pixels * channels : 0);
  DepthwiseBlock front = block;
  front.project.filters = nullptr;
  if (block.project.filters != nullptr) front.y = Matrix::Of(filtered.data(), channels);
  block.expand.filters != nullptr ? RunByChannels(team, front) : RunByRows(team, front);
  if (block.project.filters == nullptr) return;
  RunDirect(context, {.filters = *block.project.filters,
                      .window = {},
                      .batch = pixels,
                      .x = front.y,
                      .y = block.y,
                      .residual = block.residual,
                      .activation = block.project.activation});
}

}  // namespace opweave::routines
