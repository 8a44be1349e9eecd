#include "opweave/routines/resampling/region_pooling.h"

#include "opweave/routines/resampling/tap_table.h"

namespace opweave::routines {
namespace {

/// The taps of some bins along one axis. Each gets as many as the fullest, without a change to its result.
class BinTaps {
 public:
  BinTaps(const ops::Context& context, const Bins& bins, Interval listed, BinFold fold)
      : stride_(bins.MostTaps()), taps_(context.Scratch<Bins::Tap>(listed.size() * stride_)) {
    const auto counts = context.Scratch<int64_t>(listed.size());
    for (int64_t bin = 0; bin < listed.size(); ++bin) {
      counts[bin] = bins.ListTaps(listed.begin + bin, &taps_[bin * stride_]);
      count_ = std::max(count_, counts[bin]);
    }
    for (int64_t bin = 0; bin < listed.size(); ++bin) {
      Bins::Tap* taps = &taps_[bin * stride_];
      const bool repeats = fold == BinFold::kMax && counts[bin] > 0;
      std::fill(taps + counts[bin], taps + count_, repeats ? taps[0] : Bins::Tap{microkernels::kOutside, 0});
    }
  }

  int64_t count() const { return count_; }
  const Bins::Tap& At(int64_t bin, int64_t tap) const { return taps_[bin * stride_ + tap]; }

 private:
  int64_t stride_;
  int64_t count_ = 1;
  ops::Context::Memory<Bins::Tap> taps_;
};

}  // namespace

void PoolRegion(const ops::Context& context, const ImageSampler& sampler, BinFold fold, int64_t width,
                const Region<const Bins&>& region, const runtime::TensorView& y, int64_t index) {
  constexpr int64_t kTableSize = 1 << 16;
  const auto& kernels = microkernels::ResamplingFor(sampler.computed_type(), context.instruction_set());
  const int64_t channels = y.dims[1];
  const int64_t rows = y.dims[2];
  const int64_t columns = y.dims[3];
  const microkernels::Matrix target =
      microkernels::Matrix(y.data, y.element_type, rows * columns).From(index * channels);
  // A block of bins is whole rows, or a part of one.
  const int64_t block =
      std::clamp<int64_t>(kTableSize / region.rows.MostTaps() / region.columns.MostTaps(), 1, 256);
  const int64_t block_rows = std::max<int64_t>(block / columns, 1);
  for (int64_t top = 0; top < rows; top += block_rows) {
    const Interval down{top, std::min(top + block_rows, rows)};
    const BinTaps vertical(context, region.rows, down, fold);
    for (int64_t left = 0; left < columns; left += block) {
      context.CheckStop();
      const Interval across{left, std::min(left + block, columns)};
      const BinTaps horizontal(context, region.columns, across, fold);
      TapTable table(context, sampler.computed_type(), vertical.count() * horizontal.count(),
                     down.size() * across.size());
      for (int64_t tap = 0; tap < table.taps().count; ++tap) {
        for (int64_t row = 0; row < down.size(); ++row) {
          const Bins::Tap a = vertical.At(row, tap / horizontal.count());
          for (int64_t column = 0; column < across.size(); ++column) {
            const Bins::Tap b = horizontal.At(column, tap % horizontal.count());
            const int64_t place =
                a.place < 0 || b.place < 0 ? microkernels::kOutside : a.place * width + b.place;
            table.Set(tap, row * across.size() + column, place, a.weight * b.weight);
          }
        }
      }
      sampler.Sample(fold == BinFold::kMax ? kernels.max : kernels.sum, table.taps(), region.image,
                     {0, channels}, target.From(0, top * columns + left));
    }
  }
}

}  // namespace opweave::routines
