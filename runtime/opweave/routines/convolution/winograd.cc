#include "opweave/routines/convolution/winograd.h"

#include <numeric>

#include "opweave/microkernels/winograd.h"
#include "opweave/routines/convolution/direct.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::kWinogradInputs;
using microkernels::kWinogradOutputs;
using microkernels::kWinogradPoints;
using microkernels::WinogradPoints;

constexpr int64_t kWinogradTaps = 9;

/// Working memory for `length` values at each point.
class PointBuffer {
 public:
  /// An odd number of cache lines apart, the points do not compete for a set of the cache.
  explicit PointBuffer(int64_t length)
      : stride_(RoundUp(length, 32) + 16), values_(kWinogradPoints * stride_) {}

  WinogradPoints From(int64_t offset) const { return {values_.data() + offset, stride_}; }
  float* At(int64_t point) const { return values_.data() + point * stride_; }

 private:
  int64_t stride_;
  Scratch<float> values_;
};

/// Its tiles are numbered along the rows, over the whole batch.
class TiledConvolution {
 public:
  explicit TiledConvolution(const Convolution& convolution)
      : convolution_(convolution),
        filters_(convolution.filters),
        transforms_(microkernels::WinogradFor(filters_.instruction_set())),
        down_(convolution.window.axes[1]),
        across_(convolution.window.axes[2]),
        tiles_down_(DivideUp(down_.output, kWinogradOutputs)),
        tiles_across_(DivideUp(across_.output, kWinogradOutputs)),
        input_stride_(RoundUp(filters_.inputs(), filters_.kernel().lanes)) {}

  int64_t tiles() const { return convolution_.batch * tiles_down_ * tiles_across_; }

  void Run(Interval tiles, Interval strips) const {
    // So many weights of each point are transformed at a time.
    constexpr int64_t kPieceWeights = 2048;
    const int64_t strip_width =
        std::min(filters_.kernel().tile_columns, RoundUp(filters_.outputs(), filters_.kernel().lanes));
    const int64_t pieces = DivideUp(filters_.inputs(), kPieceWeights / strip_width);
    const PointBuffer inputs(tiles.size() * input_stride_);
    const PointBuffer weights(DivideUp(filters_.inputs(), pieces) * strip_width);
    const PointBuffer totals(tiles.size() * strip_width);
    TransformInputs(tiles, inputs);
    for (int64_t index = strips.begin; index < strips.end; ++index) {
      const FilterStrip strip = filters_.Strip(index);
      for (int64_t piece = 0; piece < pieces; ++piece) {
        Interruption::Check();
        const FilterStrip next =
            piece + 1 < pieces ? strip : filters_.Strip(index + 1 < strips.end ? index + 1 : strips.begin);
        Multiply(inputs, tiles.size(), strip, PartOf(filters_.inputs(), pieces, piece), weights, totals,
                 next.weights.From(PartOf(filters_.inputs(), pieces, (piece + 1) % pieces).begin));
      }
      TransformOutputs(totals, tiles, strip, index);
    }
    Finish(tiles, filters_.ColumnsOf(strips));
  }

 private:
  /// The first output of a tile.
  struct Corner {
    int64_t image;
    int64_t row;
    int64_t column;
  };

  Corner CornerOf(int64_t tile) const {
    const int64_t line = tile / tiles_across_;
    return {line / tiles_down_, line % tiles_down_ * kWinogradOutputs,
            tile % tiles_across_ * kWinogradOutputs};
  }

  int64_t PixelOf(const Corner& corner) const {
    return (corner.image * down_.output + corner.row) * across_.output + corner.column;
  }

  void TransformInputs(Interval tiles, const PointBuffer& inputs) const {
    const int64_t channels = filters_.inputs();
    const Scratch<float> zeros(channels);
    std::fill_n(zeros.data(), channels, 0.0F);
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Corner corner = CornerOf(tile);
      const float* image = convolution_.x.From(corner.image * down_.input * across_.input).as<float>();
      const float* pixels[kWinogradPoints];
      for (int64_t i = 0; i < kWinogradInputs; ++i) {
        const int64_t row = down_.PlaceOf(corner.row, i);
        for (int64_t j = 0; j < kWinogradInputs; ++j) {
          const int64_t column = across_.PlaceOf(corner.column, j);
          const bool is_inside = row >= 0 && row < down_.input && column >= 0 && column < across_.input;
          pixels[i * kWinogradInputs + j] =
              is_inside ? image + (row * across_.input + column) * channels : zeros.data();
        }
      }
      transforms_.transform_input(pixels, channels, inputs.From((tile - tiles.begin) * input_stride_));
    }
  }

  /// Adds the products of some input channels to the totals, and prefetches as many from `next`.
  void Multiply(const PointBuffer& inputs, int64_t tiles, const FilterStrip& strip, Interval depth,
                const PointBuffer& weights, const PointBuffer& totals,
                const microkernels::Matrix& next) const {
    constexpr int64_t kPointsPerTap = kWinogradPoints / kWinogradTaps;
    const int64_t width = strip.weights.row_stride;
    transforms_.transform_weights(strip.weights.From(depth.begin).as<float>(), filters_.inputs() * width,
                                  depth.size() * width, weights.From(0));
    microkernels::ConvolutionStrip product{
        .a_stride = input_stride_,
        .c_stride = width,
        .rows = tiles,
        .depth = depth.size(),
        .columns = width,
        .accumulate = depth.begin > 0,
        .next_bytes = depth.size() * next.row_stride * next.width / kPointsPerTap};
    for (int64_t point = 0; point < kWinogradPoints; ++point) {
      product.a = inputs.At(point) + depth.begin;
      product.b = weights.At(point);
      product.c = totals.At(point);
      product.next = next.From(point / kPointsPerTap * filters_.inputs()).data +
                     point % kPointsPerTap * product.next_bytes;
      filters_.kernel().multiply(product);
    }
  }

  void TransformOutputs(const PointBuffer& totals, Interval tiles, const FilterStrip& strip,
                        int64_t index) const {
    const int64_t channels = convolution_.y.row_stride;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Corner corner = CornerOf(tile);
      const int64_t pixel = PixelOf(corner);
      const microkernels::WinogradOutput output{
          .y = convolution_.y.From(pixel, strip.left).as<float>(),
          .row_stride = across_.output * channels,
          .pixel_stride = channels,
          .rows = std::min(kWinogradOutputs, down_.output - corner.row),
          .pixels = std::min(kWinogradOutputs, across_.output - corner.column),
          .channels = strip.columns,
          .bias = static_cast<const float*>(strip.bias),
          .store = convolution_.StoringAt(pixel, strip.left)};
      if (transforms_.transform_output(totals.From((tile - tiles.begin) * strip.weights.row_stride), output))
        continue;
      // An infinity or a NaN must reach only the outputs whose kernel lies on it.
      for (int64_t row = 0; row < output.rows; ++row) {
        const int64_t first = pixel + row * across_.output;
        ConvolvePixels(convolution_, {first, first + output.pixels}, {index, index + 1});
      }
    }
  }

  void Finish(Interval tiles, Interval channels) const {
    for (int64_t tile = tiles.begin; tile < tiles.end;) {
      const Corner corner = CornerOf(tile);
      const int64_t count = std::min(tiles.end - tile, tiles_across_ - tile % tiles_across_);
      const int64_t pixels = std::min(count * kWinogradOutputs, across_.output - corner.column);
      for (int64_t row = 0; row < std::min(kWinogradOutputs, down_.output - corner.row); ++row) {
        const int64_t first = PixelOf(corner) + row * across_.output;
        convolution_.Finish({first, first + pixels}, channels);
      }
      tile += count;
    }
  }

  const Convolution& convolution_;
  const Filters& filters_;
  const microkernels::WinogradMicrokernels& transforms_;
  const WindowAxis& down_;
  const WindowAxis& across_;
  int64_t tiles_down_;
  int64_t tiles_across_;
  int64_t input_stride_;
};

}  // namespace

bool SuitsWinograd(const Convolution& convolution) {
  constexpr int64_t kFewestChannels = 16;
  const auto& [deep, down, across] = convolution.window.axes;
  const auto has_three_taps = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const Filters& filters = convolution.filters;
  if (convolution.is_transposed || filters.type() != kFloat32 || filters.groups() != 1 ||
      deep != WindowAxis() || !has_three_taps(down) || !has_three_taps(across) ||
      std::min(filters.inputs(), filters.outputs()) < kFewestChannels)
    return false;
  // Transforming the weights costs about as much as multiplying so many tiles by them.
  constexpr int64_t kTilesForWeights = 4;
  const int64_t tiles = DivideUp(down.output, kWinogradOutputs) * DivideUp(across.output, kWinogradOutputs);
  return 5 * (tiles + kTilesForWeights) < down.output * across.output;
}

void RunWinograd(const ops::Context& context, const Convolution& convolution) {
  constexpr int64_t kMostBlockTiles = 36;
  const Filters& filters = convolution.filters;
  const TiledConvolution tiled(convolution);
  const Team team =
      convolution.TeamFor(context, static_cast<double>(tiled.tiles() * kWinogradPoints) *
                                       static_cast<double>(filters.inputs() * filters.outputs()));
  const int64_t threads = team.threads();
  int64_t blocks = DivideUp(tiled.tiles(), kMostBlockTiles);
  // A further block transforms the weights again, and a further band the inputs.
  const bool shares_weights =
      blocks < 4 * threads && filters.strips() >= threads && filters.outputs() >= 64 * threads;
  const int64_t bands = shares_weights ? threads / std::gcd(blocks, threads) : 1;
  if (!shares_weights) blocks = std::min(RoundUp(blocks, threads), tiled.tiles());
  const int64_t step = tiled.tiles() >= 2 * blocks ? 2 : 1;
  team.ForRanges(blocks * bands, [&](int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; ++unit)
      tiled.Run(PartOf(tiled.tiles(), blocks, unit % blocks, step),
                PartOf(filters.strips(), bands, unit / blocks));
  });
}

}  // namespace opweave::routines
