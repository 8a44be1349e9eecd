// Normalises the channels of float32 or float64 images, with the same bits in both layouts.
#pragma once

#include "opweave/routines/channel_statistics.h"

namespace opweave::routines {

/// What follows the statistics: y = (x - mean) / sqrt(variance + epsilon) * scale + bias, for each channel.
struct ChannelScaling {
  const double* scales;
  const double* biases;
  double epsilon;
};

/// The numbers in one channel's map, y = (x - centre) * factor + shift.
inline constexpr int64_t kMapElements = 3;

/// Works out each channel's map, for elements of this type.
void WriteMaps(const Moments* moments, const ChannelScaling& scaling, int64_t channels, int32_t element_type,
               void* maps);

/// Applies the maps of all the channels to each image. x must not be empty.
void MapImages(const ops::Context& context, ChannelLayout layout, const void* maps,
               const runtime::TensorView& x, const runtime::TensorView& y);

/// The moments of each channel over the whole batch. They are NaN if that is empty.
void MeasureBatch(const ops::Context& context, ChannelLayout layout, const runtime::TensorView& x,
                  Moments* moments);

/// Normalises each group of consecutive channels of each image by its own moments. x must not be empty.
void NormalizeGroups(const ops::Context& context, const ChannelLayout& layout, int64_t group_size,
                     const ChannelScaling& scaling, const runtime::TensorView& x,
                     const runtime::TensorView& y);

}  // namespace opweave::routines
