#include "opweave/ops/image/max_roi_pool.h"

#include <cmath>

#include "opweave/ops/common/regions.h"
#include "opweave/routines/resampling/region_pooling.h"

namespace opweave::ops {
namespace {

/// Bins of whole pixels, which overlap where their size is not whole. Their edges are found in float32, as in
/// the operator's origin, Caffe.
class WholePixelBins : public routines::Bins {
 public:
  WholePixelBins(double from, double to, float scale, int64_t bins, int64_t length)
      : length_(static_cast<double>(length)), start_(std::round(static_cast<float>(from * scale))) {
    const float size = std::round(static_cast<float>(to * scale)) - start_ + 1;
    if (!std::isfinite(size))
      Fail("a region from ", from, " to ", to, " is too large for the spatial_scale ", scale);
    bin_size_ = std::max(size, 1.0F) / static_cast<float>(bins);
  }

  /// Both edges are rounded outward.
  int64_t MostTaps() const override {
    return static_cast<int64_t>(std::min(std::ceil(bin_size_) + 2.0, length_ + 1));
  }

  int64_t ListTaps(int64_t bin, Tap* taps) const override {
    const auto pixel_at = [&](double edge) {
      return static_cast<int64_t>(std::clamp(start_ + edge, 0.0, length_));
    };
    const int64_t first = pixel_at(std::floor(static_cast<float>(bin) * bin_size_));
    const int64_t count =
        std::min(pixel_at(std::ceil(static_cast<float>(bin + 1) * bin_size_)) - first, MostTaps());
    for (int64_t tap = 0; tap < count; ++tap) taps[tap] = {first + tap, 1};
    return count;
  }

 private:
  double length_;
  float start_;
  float bin_size_;
};

}  // namespace

void MaxRoiPoolOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims pooled = attributes.pooled_shape;
  if (pooled.size() != 2) Fail("pooled_shape must be a height and a width, not ", ShapeText(pooled));
  if (!(attributes.spatial_scale > 0)) Fail("spatial_scale must be above 0, not ", attributes.spatial_scale);
  outputs.Set(kY, inputs[kX].element_type, PooledRegionsShape(inputs, 5, pooled[0], pooled[1]));
}

void MaxRoiPoolOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                       Outputs& outputs) {
  const TensorView& x = inputs[kX];
  routines::PoolRegions(context, routines::BinFold::kMax, x, outputs, [&](int64_t index) {
    const auto [image, left, top, right, bottom] = ReadRegion(inputs, index);
    return routines::Region<WholePixelBins>{
        ImageOfRegion(inputs, index, std::trunc(image)),
        {top, bottom, attributes.spatial_scale, attributes.pooled_shape[0], x.dims[2]},
        {left, right, attributes.spatial_scale, attributes.pooled_shape[1], x.dims[3]}};
  });
}

}  // namespace opweave::ops
