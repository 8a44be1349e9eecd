#include "opweave/routines/channel_normalization.h"

#include <cmath>
#include <limits>

#include "opweave/microkernels/normalization.h"

namespace opweave::routines {
namespace {

/// The centres, then the factors, then the shifts.
template <class T>
void WriteMapsAs(const Moments* moments, const ChannelScaling& scaling, int64_t channels, T* maps) {
  for (int64_t channel = 0; channel < channels; ++channel) {
    const auto [mean, variance] = moments[channel];
    const double factor = scaling.scales[channel] / std::sqrt(variance + scaling.epsilon);
    const auto centre = static_cast<T>(mean);
    // The shift makes up for the rounding of the mean.
    const double lost = centre != mean && std::isfinite(factor) ? (mean - centre) * factor : 0;
    maps[channel] = centre;
    maps[channels + channel] = static_cast<T>(factor);
    maps[2 * channels + channel] = static_cast<T>(scaling.biases[channel] - lost);
  }
}

/// `maps` are those of `count` channels, of which the slab's start at `first`.
void MapSlab(const ops::Context& context, const Slab& slab, const void* maps, int64_t count, int64_t first,
             const runtime::TensorView& x, const runtime::TensorView& y) {
  constexpr int64_t kLongPlane = 1 << 16;
  const auto& kernels = microkernels::NormalizationFor(x.element_type, context.instruction_set());
  const auto bytes = static_cast<int64_t>(runtime::ElementSize(x.element_type));
  const auto map = [&](microkernels::MapMicrokernel kernel, int64_t channel, int64_t offset, int64_t rows,
                       int64_t columns) {
    const std::byte* centres = static_cast<const std::byte*>(maps) + (first + channel) * bytes;
    const int64_t at = (slab.offset() + offset) * bytes;
    kernel(x.bytes() + at, {centres, centres + count * bytes, centres + 2 * count * bytes}, rows, columns,
           y.bytes() + at);
  };
  if (slab.is_channels_last && slab.channels > 1) {
    ForPieces(context, slab.team, slab.pixels, slab.channels, [&](int64_t begin, int64_t end) {
      map(kernels.map_columns, 0, begin * slab.channels, end - begin, slab.channels);
    });
  } else if (slab.pixels < kLongPlane) {
    ForPieces(context, slab.team, slab.channels, slab.pixels, [&](int64_t begin, int64_t end) {
      map(kernels.map_rows, begin, begin * slab.pixels, end - begin, slab.pixels);
    });
  } else {
    for (int64_t channel = 0; channel < slab.channels; ++channel) {
      ForPieces(context, slab.team, slab.pixels, 1, [&](int64_t begin, int64_t end) {
        map(kernels.map_rows, channel, channel * slab.pixels + begin, 1, end - begin);
      });
    }
  }
}

ChannelLayout AsOneImage(const ChannelLayout& layout) {
  return {1, layout.channels, layout.batch * layout.pixels, true};
}

}  // namespace

void WriteMaps(const Moments* moments, const ChannelScaling& scaling, int64_t channels, int32_t element_type,
               void* maps) {
  if (element_type == runtime::kFloat64)
    return WriteMapsAs(moments, scaling, channels, static_cast<double*>(maps));
  WriteMapsAs(moments, scaling, channels, static_cast<float*>(maps));
}

void MapImages(const ops::Context& context, ChannelLayout layout, const void* maps,
               const runtime::TensorView& x, const runtime::TensorView& y) {
  if (layout.is_channels_last || layout.pixels == 1) layout = AsOneImage(layout);
  ForEachSlab(context.TeamFor(x), layout, 1, [&](const Slab& slab) {
    MapSlab(context, slab, maps, layout.channels, slab.first_channel, x, y);
  });
}

void MeasureBatch(const ops::Context& context, ChannelLayout layout, const runtime::TensorView& x,
                  Moments* moments) {
  if (x.size() == 0) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    std::fill_n(moments, layout.channels, Moments{kNan, kNan});
    return;
  }
  if (layout.pixels == 1) layout = AsOneImage(layout);
  const auto of_images = context.Scratch<Moments>(layout.batch * layout.channels);
  ForEachSlab(context.TeamFor(x), layout, 1,
              [&](const Slab& slab) { MeasureChannels(context, slab, x, of_images.data() + slab.first); });
  for (int64_t channel = 0; channel < layout.channels; ++channel)
    moments[channel] = Combined(of_images.data() + channel, layout.batch, layout.channels);
}

void NormalizeGroups(const ops::Context& context, const ChannelLayout& layout, int64_t group_size,
                     const ChannelScaling& scaling, const runtime::TensorView& x,
                     const runtime::TensorView& y) {
  ForEachSlab(context.TeamFor(x), layout, group_size, [&](const Slab& slab) {
    const auto moments = context.Scratch<Moments>(slab.channels);
    const auto maps = context.Scratch<double>(kMapElements * slab.channels);
    MeasureChannels(context, slab, x, moments.data());
    for (int64_t channel = 0; group_size > 1 && channel < slab.channels; channel += group_size)
      std::fill_n(moments.data() + channel, group_size, Combined(moments.data() + channel, group_size, 1));
    WriteMaps(moments.data(),
              {scaling.scales + slab.first_channel, scaling.biases + slab.first_channel, scaling.epsilon},
              slab.channels, x.element_type, maps.data());
    MapSlab(context, slab, maps.data(), slab.channels, 0, x, y);
  });
}

}  // namespace opweave::routines
