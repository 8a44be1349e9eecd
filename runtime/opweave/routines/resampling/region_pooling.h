// Cuts regions of images into bins, and pools each bin.
#pragma once

#include "opweave/op/outputs.h"
#include "opweave/routines/resampling/image_sampler.h"

namespace opweave::routines {

/// The bins of one region along one axis. A bin's taps in the image are the products of those along each
/// axis.
class Bins {
 public:
  struct Tap {
    int64_t place;  ///< May be microkernels::kOutside.
    double weight;
  };

  virtual ~Bins() = default;

  /// No bin has more taps. At least 1.
  virtual int64_t MostTaps() const = 0;

  /// Lists the taps of a bin, and returns their count. A bin without any gives 0.
  virtual int64_t ListTaps(int64_t bin, Tap* taps) const = 0;
};

enum class BinFold { kSum, kMax };

template <class AxisBins>
struct Region {
  int64_t image;
  AxisBins rows;
  AxisBins columns;
};

/// Fills entry `index` of y, which is [regions, channels, rows of bins, columns of bins].
void PoolRegion(const ops::Context& context, const ImageSampler& sampler, BinFold fold, int64_t width,
                const Region<const Bins&>& region, const runtime::TensorView& y, int64_t index);

/// Makes the first output. region_of(index) gives a Region; it may throw, and is asked for each before that.
template <class RegionOf>
void PoolRegions(const ops::Context& context, BinFold fold, const runtime::TensorView& x,
                 ops::Outputs& outputs, const RegionOf& region_of) {
  double reads = 0;
  for (int64_t index = 0; index < outputs.ShapeOf(0)[0]; ++index) {
    const auto region = region_of(index);
    reads += static_cast<double>(region.rows.MostTaps()) * static_cast<double>(region.columns.MostTaps());
  }
  if (x.size() == 0) return Clear(outputs.Make(0));
  CheckPixelCount(x.shape());
  const runtime::TensorView y = outputs.Make(0);
  if (y.size() == 0) return;
  reads *= static_cast<double>(y.dims[2] * y.dims[3]);
  const ImageSampler sampler(context, x, reads, x.dims[1]);
  const auto work = static_cast<int64_t>(std::min(reads * static_cast<double>(x.dims[1]), 0x1p40));
  context.TeamFor(work / 4, sampler.computed_type()).ForRanges(y.dims[0], [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const auto region = region_of(index);
      PoolRegion(context, sampler, fold, x.dims[3], {region.image, region.rows, region.columns}, y, index);
    }
  });
}

}  // namespace opweave::routines
