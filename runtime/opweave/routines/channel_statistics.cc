#include "opweave/routines/channel_statistics.h"

#include <cmath>
#include <limits>

#include "opweave/microkernels/channel_folds.h"
#include "opweave/microkernels/pooling.h"

namespace opweave::routines {
namespace {

using microkernels::ChannelChunks;
using microkernels::ChannelFold;

/// Chunks are what threads share, and a float32 sum runs no longer than one. Their size follows from the
/// number of pixels alone.
ChannelChunks ChunksOf(const Slab& slab, const runtime::TensorView& x) {
  constexpr int64_t kShortest = 96;
  constexpr int64_t kLongest = 1024;
  int64_t chunks = 1;
  while (chunks < 8 && slab.pixels >= 2 * chunks * kShortest) chunks *= 2;
  const int64_t pixels = std::min(runtime::RoundUp(runtime::DivideUp(slab.pixels, chunks), 8), kLongest);
  return {.x = x.bytes() + slab.offset() * runtime::ElementSize(x.element_type),
          .channels = slab.channels,
          .pixels = slab.pixels,
          .chunks = runtime::DivideUp(slab.pixels, pixels),
          .chunk_pixels = pixels,
          .totals = nullptr};
}

void FoldChunks(const ops::Context& context, ChannelFold fold, int32_t element_type, const Slab& slab,
                const ChannelChunks& job) {
  const auto& kernels = microkernels::ChannelFoldFor(fold, element_type, context.instruction_set());
  if (!slab.is_channels_last) {
    return ForPieces(context, slab.team, job.channels * job.chunks, job.chunk_pixels,
                     [&](int64_t begin, int64_t end) { kernels.planar(job, begin, end); });
  }
  // Too few chunks for the threads are cut along the channels too.
  const int64_t cuts = runtime::DivideUp(slab.team.threads(), job.chunks);
  const int64_t width = runtime::RoundUp(runtime::DivideUp(job.channels, cuts), 16);
  const int64_t parts = runtime::DivideUp(job.channels, width);
  ForPieces(context, slab.team, job.chunks * parts, job.chunk_pixels * width,
            [&](int64_t begin, int64_t end) {
              for (int64_t index = begin; index < end; ++index) {
                const int64_t first = index % parts * width;
                kernels.interleaved(job, index / parts, first, std::min(first + width, job.channels));
              }
            });
}

/// Adds up the rows of [chunks, channels].
template <class T>
void AddChunks(const ChannelChunks& job, const T* totals, double* sums) {
  std::copy_n(totals, job.channels, sums);
  for (int64_t chunk = 1; chunk < job.chunks; ++chunk) {
    for (int64_t channel = 0; channel < job.channels; ++channel)
      sums[channel] += totals[chunk * job.channels + channel];
  }
}

template <class T>
void PoolSlab(const ops::Context& context, Pooling pooling, const Slab& slab, const runtime::TensorView& x,
              T* y) {
  ChannelChunks job = ChunksOf(slab, x);
  const auto totals = context.Scratch<T>(job.chunks * job.channels);
  job.totals = totals.data();
  FoldChunks(context, pooling == Pooling::kMax ? ChannelFold::kMax : ChannelFold::kSum, x.element_type, slab,
             job);
  const auto divisor = static_cast<T>(pooling == Pooling::kMean ? job.pixels : 1);
  if (job.chunks == 1) {
    for (int64_t channel = 0; channel < job.channels; ++channel) y[channel] = totals[channel] / divisor;
  } else if (pooling == Pooling::kMax) {
    microkernels::PoolingFor(microkernels::PoolFold::kMax, x.element_type, context.instruction_set())
        .lanes_in_taps({.x = reinterpret_cast<const std::byte*>(totals.data()),
                        .y = reinterpret_cast<std::byte*>(y),
                        .lines = {},
                        .taps = job.chunks,
                        .tap_stride = job.channels,
                        .length = job.channels});
  } else {
    const auto sums = context.Scratch<double>(job.channels);
    AddChunks(job, totals.data(), sums.data());
    for (int64_t channel = 0; channel < job.channels; ++channel)
      y[channel] = static_cast<T>(sums[channel] / divisor);
  }
}

template <class T>
void PoolChannels(const ops::Context& context, Pooling pooling, const ChannelLayout& layout,
                  const runtime::TensorView& x, const runtime::TensorView& y) {
  using Limits = std::numeric_limits<T>;
  if (layout.pixels == 0) {
    const T of_nothing = pooling == Pooling::kMean ? Limits::quiet_NaN() : 0;
    std::fill_n(y.as<T>(), y.size(), pooling == Pooling::kMax ? -Limits::infinity() : of_nothing);
    return;
  }
  ForEachSlab(context.TeamForBytes(x.size() * int64_t{sizeof(T)}), layout, 1,
              [&](const Slab& slab) { PoolSlab(context, pooling, slab, x, y.as<T>() + slab.first); });
}

}  // namespace

void RunGlobalPool(const ops::Context& context, Pooling pooling, const ChannelLayout& layout,
                   const runtime::TensorView& x, const runtime::TensorView& y) {
  if (y.size() == 0) return;
  // A sliding pool takes tiny planes side by side. Both layouts use it, as the order decides the sign of a 0.
  constexpr int64_t kFewPixels = 15;
  if (pooling == Pooling::kMax && layout.pixels > 1 && layout.pixels <= kFewPixels) {
    SlidingWindow whole{.rank = 1};
    whole[0] = {.input = layout.pixels, .kernel = layout.pixels};
    const int64_t channels = layout.is_channels_last ? layout.channels : 1;
    return RunPool(context, {pooling, whole, y.size() / channels, channels}, x, y);
  }
  // Where channels follow each other in memory, it makes no difference which image they belong to.
  const ChannelLayout joined = layout.is_channels_last && layout.pixels != 1
                                   ? layout
                                   : ChannelLayout{1, layout.batch * layout.channels, layout.pixels, false};
  (x.element_type == runtime::kFloat64 ? PoolChannels<double> : PoolChannels<float>)(context, pooling, joined,
                                                                                     x, y);
}

void MeasureChannels(const ops::Context& context, const Slab& slab, const runtime::TensorView& x,
                     Moments* moments) {
  ChannelChunks job = ChunksOf(slab, x);
  const auto memory = context.Scratch<double>((2 * job.chunks + 3) * job.channels);
  double* origins = memory.data();
  double* sums = origins + job.channels;
  double* squares = sums + job.channels;
  double* totals = squares + job.channels;
  job.origins = origins;
  job.totals = totals;
  job.squares = totals + job.chunks * job.channels;
  const bool is_wide = x.element_type == runtime::kFloat64;
  for (int64_t channel = 0; channel < job.channels; ++channel) {
    const int64_t at = slab.offset() + channel * (slab.is_channels_last ? 1 : job.pixels);
    const double first = is_wide ? x.as<double>()[at] : x.as<float>()[at];
    origins[channel] = std::isfinite(first) ? first : 0;
  }
  // The mean square about the first pixel is at most `pixels` times the variance. Sums in float64 have those
  // digits to spare for float32 data. float64 data takes a second pass, about the mean.
  const auto pixels = static_cast<double>(job.pixels);
  for (int pass = is_wide ? 2 : 1; pass > 0; --pass) {
    FoldChunks(context, ChannelFold::kMoments, x.element_type, slab, job);
    AddChunks(job, totals, sums);
    AddChunks(job, job.squares, squares);
    for (int64_t channel = 0; channel < job.channels; ++channel) {
      const double offset = sums[channel] / pixels;
      origins[channel] += offset;
      moments[channel] = {origins[channel], std::max(squares[channel] / pixels - offset * offset, 0.0)};
    }
  }
}

Moments Combined(const Moments* parts, int64_t count, int64_t stride) {
  if (count == 1) return parts[0];
  double offset = 0;
  for (int64_t part = 0; part < count; ++part) offset += parts[part * stride].mean - parts[0].mean;
  const double mean = parts[0].mean + offset / static_cast<double>(count);
  double squares = 0;
  for (int64_t part = 0; part < count; ++part) {
    const double distance = parts[part * stride].mean - mean;
    squares += parts[part * stride].variance + distance * distance;
  }
  return {mean, squares / static_cast<double>(count)};
}

}  // namespace opweave::routines
