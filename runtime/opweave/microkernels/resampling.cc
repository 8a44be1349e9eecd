#include "opweave/microkernels/resampling.h"

#include <algorithm>

#include "opweave/base/shape.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/resampling.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::Filter;
using microkernels::Padding;
using microkernels::PointAxis;
using microkernels::Resampling;
using microkernels::Taps;

/// In place of a fold: the one tap, as it is.
struct Pick {
  static constexpr double kIdentity = 0;
};

template <class Fold, class V>
HWY_INLINE V TakeTap(V total, V weight, V value) {
  if constexpr (std::is_same_v<Fold, Pick>) {
    return value;
  } else {
    return Fold()(total, weight * value);
  }
}

/// As ForEachStep from `begin` on, but a last step that can overlap the one before stays whole.
template <size_t N, class Visit>
HWY_INLINE void ForEachOverlappingStep(int64_t begin, int64_t end, const Visit& visit) {
  if constexpr (N > 1) {
    if (end < int64_t{N}) return visit(PartialStep<N>{0, static_cast<size_t>(end)});
  }
  for (int64_t at = begin; at < end; at += N) visit(WholeStep<N>{std::min(at, end - int64_t{N})});
}

template <class T, class Fold>
void AlongByElement(const Resampling& job) {
  using V = Vec<T, 1>;
  const Taps taps = job.taps;
  for (int64_t line = 0; line < job.lines; ++line) {
    const T* source = job.source.From(job.source_lines != nullptr ? job.source_lines[line] : line).as<T>();
    T* target = job.target.From(line).as<T>();
    for (int64_t output = 0; output < taps.outputs; ++output) {
      V total(Fold::kIdentity);
      for (int64_t at = output; at < taps.count * taps.stride; at += taps.stride) {
        const V weight(std::is_same_v<Fold, Pick> ? T{1} : static_cast<const T*>(taps.weights)[at]);
        const V value = taps.places[at] < 0 ? V(0) : WholeStep<1>{taps.places[at] - job.origin}.Load(source);
        total = TakeTap<Fold>(total, weight, value);
      }
      WholeStep<1>{output}.Store(total, target);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR
template <class Fold>
constexpr auto kAlongFloats = AlongByElement<float, Fold>;
#else
/// A few lines, which share the work of reading the taps.
template <class Fold>
class LineGroup {
 public:
  static constexpr int64_t kMostLines = 8;
  static constexpr int32_t kLanes = HWY_LANES(float);

  HWY_INLINE LineGroup(const Resampling& job, int64_t first)
      : taps_(job.taps),
        origin_(static_cast<int32_t>(job.origin)),
        lines_(std::min(kMostLines, job.lines - first)),
        target_(job.target.From(first).as<float>()),
        target_stride_(job.target.row_stride) {
    for (int64_t line = 0; line < lines_; ++line) {
      const int64_t from = job.source_lines != nullptr ? job.source_lines[first + line] : first + line;
      sources_[line] = job.source.as<float>() + from * job.source.row_stride;
      readable_ = std::min<int64_t>(readable_, static_cast<const float*>(job.source_end) - sources_[line]);
    }
  }

  template <class Step>
  HWY_INLINE void Resample(Step step) const {
    Raw totals[kMostLines];
#pragma GCC unroll 8
    for (Raw& total : totals) total = V(Fold::kIdentity).raw;
    for (int64_t tap = 0; tap < taps_.count; ++tap) AddTap(step, tap * taps_.stride, totals);
#pragma GCC unroll 8
    for (int64_t line = 0; line < kMostLines; ++line) {
      if (line < lines_) step.Store(V(totals[line]), target_ + line * target_stride_);
    }
  }

 private:
  using V = Vec<float, kLanes>;
  using Places = Vec<int32_t, kLanes>;
  using Raw = hn::Vec<typename V::D>;

  static constexpr int32_t kMostPermuted = 8;

  /// Places that lie within a few vectors are permuted out of those, which is quicker than a gather.
  template <class Step>
  HWY_INLINE void AddTap(Step step, int64_t first, Raw* totals) const {
    const typename V::D d;
    const typename Places::D di;
    const int32_t* listed = taps_.places + first;
    const Places places = step.PadWith(step.Load(listed), Places(microkernels::kOutside));
    const auto is_outside = places < 0;
    const Places last = hn::Max(hn::MaxOfLanes(di, places.raw), Places(origin_).raw);
    const Places inside = Where(is_outside, last, places) - origin_;
    const int64_t start = hn::GetLane(hn::MinOfLanes(di, inside.raw));
    const int64_t span = hn::GetLane(last.raw) - origin_ - start + 1;
    V weight(1);
    if constexpr (!std::is_same_v<Fold, Pick>) weight = step.Load(static_cast<float*>(taps_.weights) + first);
    const auto add = [&](const auto& read) HWY_ATTR __attribute__((always_inline)) {
#pragma GCC unroll 8
      for (int64_t line = 0; line < kMostLines; ++line) {
        if (line >= lines_) break;
        const V value = Where(is_outside, V(0), V(read(sources_[line])));
        totals[line] = TakeTap<Fold>(V(totals[line]), weight, value).raw;
      }
    };
    const Places offsets = inside - start;
    const auto lanes = hn::IndicesFromVec(d, (offsets & (kLanes - 1)).raw);
    const auto permuted = [&](const float* from)
                              HWY_ATTR { return V(hn::TableLookupLanes(hn::LoadU(d, from + start), lanes)); };
    if (span <= kLanes && start + kLanes <= readable_) {
      add(permuted);
    } else if (span <= 2 * kLanes && start + 2 * kLanes <= readable_) {
      const auto is_in_first = offsets < kLanes;
      add([&](const float* from)
              HWY_ATTR { return Where(is_in_first, permuted(from), permuted(from + kLanes)); });
    } else if (span <= kMostPermuted * kLanes && start + runtime::RoundUp(span, kLanes) <= readable_) {
      add([&](const float* from) HWY_ATTR {
        V value = permuted(from);
        for (int32_t at = kLanes; at < span; at += kLanes)
          value = Where(offsets < at, value, permuted(from + at));
        return value;
      });
    } else {
      add([&](const float* from) HWY_ATTR { return V(hn::GatherIndex(d, from, inside.raw)); });
    }
  }

  Taps taps_;
  int32_t origin_;
  int64_t lines_;
  const float* sources_[kMostLines] = {};
  int64_t readable_ = INT64_MAX;
  float* target_;
  int64_t target_stride_;
};

template <class Fold>
void AlongByVector(const Resampling& job) {
  using Group = LineGroup<Fold>;
  // Finding the span of a vector of taps costs about as much as reading so many elements.
  constexpr int64_t kFewElements = 12;
  if (job.taps.outputs <= 2 && job.taps.outputs * job.lines <= kFewElements)
    return AlongByElement<float, Fold>(job);
  for (int64_t first = 0; first < job.lines; first += Group::kMostLines) {
    const Group group(job, first);
    ForEachOverlappingStep<Group::kLanes>(0, job.taps.outputs,
                                          [&](auto step) HWY_ATTR { group.Resample(step); });
  }
}

template <class Fold>
constexpr auto kAlongFloats = AlongByVector<Fold>;
#endif

template <class T, class Fold, int64_t kLanes = HWY_LANES(T)>
void Across(const Resampling& job) {
  // A partial step costs by the width of its vector. Below 32 bytes it may have no masks.
  if constexpr (kLanes * sizeof(T) > 32) {
    if (job.lines < kLanes) return Across<T, Fold, kLanes / 2>(job);
  }
  constexpr int64_t kUnrolled = 4;
  using V = Vec<T, kLanes>;
  const Taps taps = job.taps;
  const T* source = job.source.as<T>();
  const int64_t stride = job.source.column_stride;
  const int64_t origin = job.origin;
  const int64_t lines = job.lines;
  const int64_t table_size = taps.count * taps.stride;
  for (int64_t output = 0; output < taps.outputs; ++output) {
    T* target = job.target.as<T>() + output * job.target.column_stride;
    const auto fold_vectors = [=]<int64_t kVectors>(auto step,
                                                    std::integral_constant<int64_t, kVectors>) HWY_ATTR {
      hn::Vec<typename V::D> totals[kVectors];
#pragma GCC unroll 4
      for (auto& total : totals) total = V(Fold::kIdentity).raw;
      for (int64_t at = output; at < table_size; at += taps.stride) {
        const int64_t place = taps.places[at];
        const V weight(static_cast<const T*>(taps.weights)[at]);
#pragma GCC unroll 4
        for (int64_t index = 0; index < kVectors; ++index) {
          const V value = place < 0 ? V(0) : step.Load(source + (place - origin) * stride + index * kLanes);
          totals[index] = TakeTap<Fold>(V(totals[index]), weight, value).raw;
        }
      }
#pragma GCC unroll 4
      for (int64_t index = 0; index < kVectors; ++index)
        step.Store(V(totals[index]), target + index * kLanes);
    };
    int64_t done = 0;
    for (; done + kUnrolled * kLanes <= lines; done += kUnrolled * kLanes)
      fold_vectors(WholeStep<kLanes>{done}, std::integral_constant<int64_t, kUnrolled>());
    ForEachOverlappingStep<kLanes>(
        done, lines, [&](auto step) HWY_ATTR { fold_vectors(step, std::integral_constant<int64_t, 1>()); });
  }
}

/// The weight of the pixel that lies `tap` after the filter's first, for a point `fraction` past a pixel.
template <class V>
HWY_INLINE V FilterWeight(Filter filter, int64_t tap, V fraction) {
  constexpr double kA = -0.75;
  if (filter == Filter::kNearest) return V(1);
  const V near = tap < WidthOf(filter) / 2 ? fraction : 1 - fraction;
  if (filter == Filter::kLinear) return tap == 0 ? 1 - fraction : fraction;
  if (tap == 1 || tap == 2) return ((kA + 2) * near - (kA + 3)) * near * near + 1;
  return kA * near * (1 - near) * (1 - near);
}

/// The pixel that stands in for one that may lie beyond the image.
template <class V>
HWY_INLINE V Padded(const PointAxis& axis, V pixel) {
  if (axis.padding == Padding::kZeros || axis.padding == Padding::kBorder) return pixel;
  const bool repeats_edge = axis.padding == Padding::kMirrorAtEdge;
  const V period(std::max<int64_t>(2 * (repeats_edge ? axis.length : axis.length - 1), 1));
  const V phase = pixel - Floor(pixel / period) * period;
  return Where(phase < axis.length, phase, period - (repeats_edge ? 1 : 0) - phase);
}

template <class T>
void SplitTaps(const Taps& taps, const PointAxis& axis) {
  constexpr size_t kLanes = HWY_LANES(T);
  constexpr double kFar = 0x1p32;
  using V = Vec<T, kLanes>;
  using Places = Vec<int32_t, kLanes>;
  const int64_t width = WidthOf(axis.filter);
  T* weights = static_cast<T*>(taps.weights);
  for (WholeStep<kLanes> step{0}; step.at < taps.outputs; step.at += kLanes) {
    V x = step.Load(static_cast<const T*>(axis.coordinates));
    x = Where(x > -kFar, Where(x < kFar, x, V(kFar)), V(-kFar));
    const V base = axis.filter == Filter::kNearest ? Round(x) : Floor(x);
    // From the last to the first, so that each old tap is read before a new one takes its place.
    for (int64_t old = taps.count - 1; old >= 0; --old) {
      const Places outer = step.Load(taps.places + old * taps.stride);
      const V outer_weight = step.Load(weights + old * taps.stride);
      for (int64_t tap = 0; tap < width; ++tap) {
        const Places pixel = Cast<int32_t>(Padded(axis, base + (tap - (width - 1) / 2)));
        const Places clamped = Min(Max(pixel, Places(0)), Places(axis.length - 1));
        const auto is_outside =
            (outer < 0) | ((clamped != pixel) & typename Places::Truth(axis.padding == Padding::kZeros));
        const int64_t first = (old * width + tap) * taps.stride;
        step.Store(Where(is_outside, Places(microkernels::kOutside), outer * axis.length + clamped),
                   taps.places + first);
        step.Store(Where(is_outside, V(0), outer_weight * FilterWeight(axis.filter, tap, x - base)),
                   weights + first);
      }
    }
  }
}

constexpr microkernels::ResamplingMicrokernels kResamplings[] = {
    {{kAlongFloats<FoldSum>, Across<float, FoldSum>},
     {kAlongFloats<FoldMax>, Across<float, FoldMax>},
     kAlongFloats<Pick>,
     SplitTaps<float>},
    {{AlongByElement<double, FoldSum>, Across<double, FoldSum>},
     {AlongByElement<double, FoldMax>, Across<double, FoldMax>},
     AlongByElement<double, Pick>,
     SplitTaps<double>}};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const ResamplingMicrokernels& ResamplingFor(int32_t element_type, runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const ResamplingMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kResamplings);
  return WidestUpTo(instruction_set, kTable)[element_type == runtime::kFloat64 ? 1 : 0];
}

}  // namespace opweave::microkernels
#endif
