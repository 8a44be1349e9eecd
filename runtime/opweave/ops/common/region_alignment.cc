#include "opweave/ops/common/region_alignment.h"

#include <cmath>

#include "opweave/ops/common/regions.h"
#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/region_pooling.h"

namespace opweave::ops {
namespace {

constexpr size_t kRegionImages = 2;
constexpr int64_t kLargestSamplingRatio = 1024;

/// Bins of evenly spaced samples, each of which lies between two pixels.
class SampledBins : public routines::Bins {
 public:
  /// The count of samples jumps with a bin's size, which is therefore rounded as the images' type would be.
  template <class Real>
  SampledBins(const AlignmentOptions& options, Real from, Real to, int64_t bins, int64_t length)
      : length_(length), takes_max_(options.takes_max), is_adaptive_(options.sampling_ratio == 0) {
    const Real shift = options.shifts_half_pixel ? Real{0.5} : 0;
    const Real start = from * options.spatial_scale - shift;
    const Real size = to * options.spatial_scale - shift - start;
    if (!std::isfinite(size))
      Fail("a region from ", from, " to ", to, " is too large for the spatial_scale ", options.spatial_scale);
    start_ = start;
    const Real covered = options.shifts_half_pixel ? size : std::max<Real>(size, 1);
    size_ = covered;
    bins_ = static_cast<double>(bins);
    samples_ = is_adaptive_ ? std::max<double>(std::ceil(covered / static_cast<Real>(bins)), 0)
                            : static_cast<double>(options.sampling_ratio);
    // Adaptive samples are more than half a pixel apart, so only so many can touch the image.
    visits_ = static_cast<int64_t>(is_adaptive_ ? std::min(samples_, static_cast<double>(2 * length + 8))
                                                : samples_);
  }

  int64_t MostTaps() const override { return 2 * visits_ + 1; }

  int64_t ListTaps(int64_t bin, Tap* taps) const override {
    if (visits_ == 0) return 0;
    // With one division, a sample that lies exactly on an edge of the image is not rounded off it.
    const auto position_of = [&](double sample) {
      const double within = size_ < 0 ? samples_ - sample - 0.5 : sample + 0.5;
      return start_ + size_ * (static_cast<double>(bin) * samples_ + within) / (bins_ * samples_);
    };
    const double spacing = size_ / bins_ / samples_;
    const double skipped = is_adaptive_ ? std::max(std::floor((-1 - position_of(0)) / spacing) - 1, 0.0) : 0;
    int64_t count = 0;
    int64_t inside = 0;
    for (int64_t visit = 0; visit < visits_; ++visit) {
      const double sample = skipped + static_cast<double>(visit);
      const double position = position_of(sample);
      if (!(sample < samples_ && position >= -1 && position <= static_cast<double>(length_))) continue;
      const double clamped = std::clamp(position, 0.0, static_cast<double>(length_ - 1));
      const auto pixel = static_cast<int64_t>(clamped);
      const double fraction = clamped - static_cast<double>(pixel);
      Append({pixel, 1 - fraction}, taps, count);
      Append({std::min(pixel + 1, length_ - 1), fraction}, taps, count);
      ++inside;
    }
    if (takes_max_ && static_cast<double>(inside) < samples_) taps[count++] = {microkernels::kOutside, 0};
    return count;
  }

 private:
  /// In a mean, the taps of one pixel merge. Samples rise, so that pixel is among the last two.
  void Append(Tap tap, Tap* taps, int64_t& count) const {
    if (!takes_max_) {
      tap.weight /= samples_;
      for (int64_t earlier = std::max<int64_t>(count - 2, 0); earlier < count; ++earlier) {
        if (taps[earlier].place != tap.place) continue;
        taps[earlier].weight += tap.weight;
        return;
      }
    }
    taps[count++] = tap;
  }

  int64_t length_;
  bool takes_max_;
  bool is_adaptive_;
  double start_;
  double size_;  ///< Negative for a region whose corners are swapped.
  double bins_;
  double samples_;  ///< In a bin. A vast region has more than an integer holds.
  int64_t visits_;
};

}  // namespace

void InferAlignedRegions(const AlignmentOptions& options, const Inputs& inputs, OutputFacts& outputs) {
  std::array shape = PooledRegionsShape(inputs, 4, options.rows, options.columns);
  const Dims images = inputs[kRegionImages].shape();
  if (images.size() != 1 || !MayEqual(images[0], shape[0]))
    Fail("batch_indices ", DimsText(images), " must list an image for each of the rois ",
         DimsText(inputs[1].shape()));
  if (options.sampling_ratio < 0 || options.sampling_ratio > kLargestSamplingRatio)
    Fail("sampling_ratio must be from 0 to ", kLargestSamplingRatio, ", not ", options.sampling_ratio);
  shape[0] = Merged(shape[0], images[0]);
  outputs.Set(0, inputs[0].element_type, shape);
}

void AlignRegions(const Context& context, const AlignmentOptions& options, const Inputs& inputs,
                  Outputs& outputs) {
  const TensorView& x = inputs[0];
  const IntegerList images(inputs, kRegionImages);
  const auto region_of = [&](int64_t index) {
    const std::array corners = ReadRegion(inputs, index);
    const auto bins = [&](size_t corner, int64_t count, int64_t length) {
      return routines::VisitReal(routines::InterpolatedType(x.element_type),
                                 [&]<class Real>(std::type_identity<Real>) {
                                   return SampledBins(options, static_cast<Real>(corners[corner]),
                                                      static_cast<Real>(corners[corner + 2]), count, length);
                                 });
    };
    return routines::Region<SampledBins>{ImageOfRegion(inputs, index, static_cast<double>(images[index])),
                                         bins(1, options.rows, x.dims[2]),
                                         bins(0, options.columns, x.dims[3])};
  };
  routines::PoolRegions(context, options.takes_max ? routines::BinFold::kMax : routines::BinFold::kSum, x,
                        outputs, region_of);
}

}  // namespace opweave::ops
