#include "opweave/microkernels/channel_folds.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/channel_folds.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::ChannelChunks;

constexpr int64_t kWays = 8;
constexpr int64_t kBlockPixels = 64;

template <class Fold, class T>
struct PlainFold {
  using Element = T;
  using Total = T;

  template <size_t N>
  struct Totals {
    HWY_INLINE Totals() : total(scalar::Cast<T>(Fold::kIdentity)) {}
    HWY_INLINE explicit Totals(Vec<T, N> lanes) : total(lanes) {}

    static HWY_INLINE Totals Load(const ChannelChunks& job, WholeStep<N> step) {
      return Totals(step.Load(static_cast<const T*>(job.totals)));
    }
    HWY_INLINE void Store(const ChannelChunks& job, WholeStep<N> step) const {
      step.Store(total, static_cast<T*>(job.totals));
    }
    HWY_INLINE void Add(const T* x, Vec<T, N> /*origin*/) { total = Fold()(total, WholeStep<N>{0}.Load(x)); }
    HWY_INLINE void Merge(const Totals& other) { total = Fold()(total, other.total); }
    HWY_INLINE Totals<1> OfLanes() const { return Totals<1>(Vec<T, 1>(FoldLanes<Fold>(total))); }

    Vec<T, N> total;
  };

  template <size_t N>
  static HWY_INLINE Vec<T, N> Origins(const ChannelChunks& /*job*/, WholeStep<N> /*step*/) {
    return Vec<T, N>(0);
  }
};

template <class T>
struct MomentFold {
  using Element = T;
  using Total = double;

  template <size_t N>
  struct Totals {
    using V = Vec<double, N>;

    HWY_INLINE Totals() : sum(0), squares(0) {}
    HWY_INLINE Totals(V first, V second) : sum(first), squares(second) {}

    static HWY_INLINE Totals Load(const ChannelChunks& job, WholeStep<N> step) {
      return {step.Load(static_cast<const double*>(job.totals)), step.Load(job.squares)};
    }
    HWY_INLINE void Store(const ChannelChunks& job, WholeStep<N> step) const {
      step.Store(sum, static_cast<double*>(job.totals));
      step.Store(squares, job.squares);
    }
    HWY_INLINE void Add(const T* x, V origin) {
      const V distance = Cast<double>(WholeStep<N>{0}.Load(x)) - origin;
      sum = sum + distance;
      squares = hn::MulAdd(distance.raw, distance.raw, squares.raw);
    }
    HWY_INLINE void Merge(const Totals& other) {
      sum = sum + other.sum;
      squares = squares + other.squares;
    }
    HWY_INLINE Totals<1> OfLanes() const {
      return {Vec<double, 1>(FoldLanes<FoldSum>(sum)), Vec<double, 1>(FoldLanes<FoldSum>(squares))};
    }

    V sum;
    V squares;
  };

  template <size_t N>
  static HWY_INLINE Vec<double, N> Origins(const ChannelChunks& job, WholeStep<N> step) {
    return step.Load(job.origins);
  }
};

/// Takes kCount vectors that lie `stride` apart, `rounds` times, each into a total of its own. Then it folds
/// those half onto half.
template <class Totals, int64_t kCount, class T, class V>
HWY_INLINE Totals FoldWays(const T* x, int64_t stride, int64_t rounds, V origin) {
  Totals ways[kCount];
  for (int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 8
    for (int64_t way = 0; way < kCount; ++way) ways[way].Add(x + (round * kCount + way) * stride, origin);
  }
#pragma GCC unroll 3
  for (int64_t half = kCount / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
    for (int64_t way = 0; way < half; ++way) ways[way].Merge(ways[way + half]);
  }
  return ways[0];
}

template <class Kind>
void FoldPlanar(const ChannelChunks& given, int64_t begin, int64_t end) {
  using Total = typename Kind::Total;
  constexpr int64_t kLanes = std::min<int64_t>(HWY_LANES(Total), kWays);
  // A copy, which no store can alias.
  const ChannelChunks job = given;
  int64_t channel = begin / job.chunks;
  int64_t chunk = begin % job.chunks;
  for (int64_t index = begin; index < end; ++index) {
    const auto* x = static_cast<const typename Kind::Element*>(job.x) + channel * job.pixels;
    const Vec<Total, 1> origin = Kind::Origins(job, WholeStep<1>{channel});
    const int64_t stop = std::min((chunk + 1) * job.chunk_pixels, job.pixels);
    typename Kind::template Totals<1> result;
    for (int64_t pixel = chunk * job.chunk_pixels; pixel < stop; pixel += kBlockPixels) {
      const int64_t count = std::min(stop - pixel, kBlockPixels);
      auto block = FoldWays<typename Kind::template Totals<kLanes>, kWays / kLanes>(
                       x + pixel, kLanes, count / kWays, Vec<Total, kLanes>(hn::GetLane(origin.raw)))
                       .OfLanes();
      for (int64_t last = count / kWays * kWays; last < count; ++last) block.Add(x + pixel + last, origin);
      result.Merge(block);
    }
    result.Store(job, {chunk * job.channels + channel});
    if (++chunk == job.chunks) {
      chunk = 0;
      ++channel;
    }
  }
}

template <class Kind>
void FoldInterleaved(const ChannelChunks& given, int64_t chunk, int64_t begin, int64_t end) {
  const ChannelChunks job = given;
  const int64_t start = chunk * job.chunk_pixels;
  const int64_t stop = std::min(start + job.chunk_pixels, job.pixels);
  for (int64_t pixel = start; pixel < stop; pixel += kBlockPixels) {
    const int64_t count = std::min(stop - pixel, kBlockPixels);
    const auto* x = static_cast<const typename Kind::Element*>(job.x) + pixel * job.channels;
    ForEachNarrowingStep<HWY_LANES(typename Kind::Total)>(
        begin, end, [&]<size_t N>(WholeStep<N> step) HWY_ATTR {
          using Totals = typename Kind::template Totals<N>;
          const auto origins = Kind::Origins(job, step);
          Totals block = FoldWays<Totals, kWays>(x + step.at, job.channels, count / kWays, origins);
          for (int64_t last = count / kWays * kWays; last < count; ++last)
            block.Add(x + last * job.channels + step.at, origins);
          const WholeStep<N> place{chunk * job.channels + step.at};
          Totals result = pixel == start ? Totals() : Totals::Load(job, place);
          result.Merge(block);
          result.Store(job, place);
        });
  }
}

template <class Kind>
constexpr microkernels::ChannelFoldMicrokernels kChannelFold = {FoldPlanar<Kind>, FoldInterleaved<Kind>};

constexpr microkernels::ChannelFoldMicrokernels kChannelFolds[] = {
    kChannelFold<PlainFold<FoldMax, float>>, kChannelFold<PlainFold<FoldMax, double>>,
    kChannelFold<PlainFold<FoldSum, float>>, kChannelFold<PlainFold<FoldSum, double>>,
    kChannelFold<MomentFold<float>>,         kChannelFold<MomentFold<double>>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const ChannelFoldMicrokernels& ChannelFoldFor(ChannelFold fold, int32_t element_type,
                                              runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const ChannelFoldMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kChannelFolds);
  return WidestUpTo(instruction_set,
                    kTable)[2 * static_cast<int>(fold) + (element_type == runtime::kFloat64 ? 1 : 0)];
}

}  // namespace opweave::microkernels
#endif
