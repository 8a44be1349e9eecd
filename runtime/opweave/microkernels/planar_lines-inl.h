// The copies of planar.h: from an image into padded lines, and from lines of totals into an image.
#if defined(OPWEAVE_MICROKERNELS_PLANAR_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_PLANAR_LINES_INL_H
#undef OPWEAVE_MICROKERNELS_PLANAR_LINES_INL_H
#else
#define OPWEAVE_MICROKERNELS_PLANAR_LINES_INL_H
#endif

#include "opweave/base/shape.h"
#include "opweave/microkernels/narrowing-inl.h"
#include "opweave/microkernels/planar.h"
#include "opweave/microkernels/store-inl.h"
#include "opweave/microkernels/windows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

using microkernels::LineCopy;
using microkernels::LineStore;

/// Does a LineCopy whose columns lie kStep apart in x. With 0 they may lie any way apart.
template <class C, class From, int64_t kStep>
class LineCopier {
 public:
  HWY_INLINE explicit LineCopier(const LineCopy& copy)
      : x_(static_cast<const From*>(copy.x)),
        size_(copy.size),
        zero_(copy.zero),
        lines_(copy.lines),
        columns_(copy.columns),
        whole_begin_(std::min(runtime::RoundUp(columns_.begin, kLanes), columns_.end / kLanes * kLanes)),
        whole_end_(columns_.end / kLanes * kLanes),
        lane_(hn::Iota(typename Places::D(), 0)) {}

  /// The first column of its first line lies at `first`.
  HWY_INLINE void CopyChannel(int64_t first, C* to) const {
    const int64_t pitch = columns_.count;
    Clear(to, lines_.begin * pitch);
    if (lines_.begin < lines_.end) {
      // Each such vector reaches into the next line, so they go first.
      for (int64_t left = (pitch - 1) / kLanes * kLanes; left >= whole_end_; left -= kLanes)
        CopyEdge(first, left, to, lines_, pitch);
      for (int64_t left = 0; left < whole_begin_; left += kLanes) CopyEdge(first, left, to, lines_, pitch);
      for (int64_t line = lines_.begin; line < lines_.end && whole_begin_ < whole_end_; ++line)
        CopyMiddle(first + line * lines_.x_stride, to + line * pitch);
    }
    Clear(to + lines_.end * pitch, (lines_.count - lines_.end) * pitch + kLanes);
  }

  /// Whether each channel is one line of a few vectors, which is all that CopyShortChannels takes.
  HWY_INLINE bool are_channels_short() const {
    return lines_.count == 1 && lines_.begin < lines_.end && columns_.count <= 4 * kLanes;
  }

  /// The channels pass for the lines of each edge. A block of them stays in the cache meanwhile.
  HWY_INLINE void CopyShortChannels(const LineCopy& copy) const {
    constexpr int64_t kBlock = 32;
    C* to = static_cast<C*>(copy.to);
    for (int64_t begin = 0; begin < copy.channels; begin += kBlock) {
      const int64_t end = std::min(begin + kBlock, copy.channels);
      for (int64_t channel = begin; channel < end; ++channel)
        WholeStep<kLanes>{columns_.count}.Store(V(0), to + channel * copy.to_stride);
      for (int64_t left = 0; left < columns_.count; left += kLanes)
        CopyEdge(copy.first, left, to, {copy.channels, begin, end, copy.x_stride}, copy.to_stride);
    }
  }

 private:
  static constexpr int64_t kLanes = HWY_LANES(C);
  static constexpr bool kWidens = !std::is_same_v<C, From>;
  using V = Vec<C, kLanes>;
  using Places = Vec<hwy::MakeSigned<C>, kLanes>;
  using Wide = std::conditional_t<kWidens, Places, V>;

  HWY_INLINE int64_t step() const { return kStep > 0 ? kStep : columns_.x_stride; }

  /// Whether the columns are quicker to copy one by one.
  HWY_INLINE bool are_far_apart() const { return kStep == 0 && 2 * step() > kLanes; }

  HWY_INLINE static void Clear(C* to, int64_t count) {
    // Opaque keeps this from becoming a call of memset.
    for (int64_t at = 0; at < count; at += kLanes) WholeStep<kLanes>{Opaque(at)}.Store(V(0), to);
  }

  HWY_INLINE void CopyElements(int64_t first, int64_t left, int64_t right, C* to) const {
#pragma GCC unroll 4
    for (int64_t column = left; column < right; ++column) {
      const auto element = static_cast<C>(x_[first + column * step()]);
      to[column] = kWidens ? element - zero_ : element;
    }
  }

  /// One vector of each line, with some padding in it.
  HWY_INLINE void CopyEdge(int64_t first, int64_t left, C* to, microkernels::CopiedAxis lines,
                           int64_t pitch) const {
    const WholeStep<kLanes> target{left};
    const int64_t begin = std::clamp<int64_t>(columns_.begin - left, 0, kLanes);
    const int64_t end = std::clamp<int64_t>(columns_.end - left, 0, kLanes);
    const auto is_inside = hn::RebindMask(typename V::D(), hn::AndNot(hn::Lt(lane_.raw, Places(begin).raw),
                                                                      hn::Lt(lane_.raw, Places(end).raw)));
    // The vectors that start below this lie in x.
    const int64_t starts =
        are_far_apart() || begin == end ? 0 : std::max<int64_t>(size_ - kLanes * step() + 1, 0);
    first += lines.begin * lines.x_stride;
    to += lines.begin * pitch;
    for (int64_t rest = lines.end - lines.begin; rest > 0; --rest, first += lines.x_stride, to += pitch) {
      if (const int64_t at = first + left * step();
          static_cast<uint64_t>(at) < static_cast<uint64_t>(starts)) {
        target.Store(V(hn::IfThenElseZero(is_inside, Read(x_ + at).raw)), to);
      } else {
        target.Store(V(0), to);
        CopyElements(first, left + begin, left + end, to);
      }
    }
  }

  /// The vectors of one line that have no padding.
  HWY_INLINE void CopyMiddle(int64_t first, C* to) const {
    int64_t end = are_far_apart() ? whole_begin_ : whole_end_;
    if (kStep != 1 && first + end * step() > size_) end -= kLanes;
    int64_t left = whole_begin_;
    for (; left < end; left += kLanes) WholeStep<kLanes>{left}.Store(Read(x_ + (first + left * step())), to);
    if (kStep != 1) CopyElements(first, left, whole_end_, to);
  }

  /// It may read step() vectors.
  HWY_INLINE V Read(const From* x) const {
    if constexpr (kWidens) {
      return Cast<C>(Picked(x)) - zero_;
    } else {
      return Picked(x);
    }
  }

  HWY_INLINE static auto Load(const From* x) {
    return Cast<hn::TFromD<typename Wide::D>>(WholeStep<kLanes>{0}.Load(x)).raw;
  }

  HWY_INLINE Wide Picked(const From* x) const {
#if HWY_TARGET != HWY_SCALAR
    const typename Wide::D d;
    const auto evens = [&](const From* from) OPWEAVE_INLINE_LAMBDA {
      return hn::ConcatEven(d, Load(from + kLanes), Load(from));
    };
    if constexpr (kStep == 2) return evens(x);
    if constexpr (kStep == 4) return hn::ConcatEven(d, evens(x + 2 * kLanes), evens(x));
    if constexpr (kStep == 0 || kStep == 3) {
      const Places places = lane_ * step();
      const auto lanes = hn::IndicesFromVec(d, (places & (kLanes - 1)).raw);
      auto picked = hn::TableLookupLanes(Load(x), lanes);
      for (int64_t at = kLanes; at < kLanes * step(); at += kLanes) {
        picked = hn::IfThenElse(hn::RebindMask(d, hn::Lt(places.raw, Places(at).raw)), picked,
                                hn::TableLookupLanes(Load(x + at), lanes));
      }
      return picked;
    }
#endif
    return Load(x);
  }

  const From* x_;
  int64_t size_;
  C zero_;
  microkernels::CopiedAxis lines_;
  microkernels::CopiedAxis columns_;
  int64_t whole_begin_;
  int64_t whole_end_;
  Places lane_;
};

template <class C, class From, int64_t kStep>
HWY_NOINLINE HWY_FLATTEN void CopyLinesBy(const LineCopy& copy) {
  const LineCopier<C, From, kStep> copier(copy);
  if (copier.are_channels_short()) return copier.CopyShortChannels(copy);
  for (int64_t channel = 0; channel < copy.channels; ++channel)
    copier.CopyChannel(copy.first + channel * copy.x_stride,
                       static_cast<C*>(copy.to) + channel * copy.to_stride);
}

template <class C, class From>
void CopyLinesFrom(const LineCopy& copy) {
  if (copy.columns.x_stride == 1) return CopyLinesBy<C, From, 1>(copy);
  if constexpr (std::is_same_v<C, float> && HWY_LANES(C) > 1) {
    if (copy.columns.x_stride == 2) return CopyLinesBy<C, From, 2>(copy);
    if (copy.columns.x_stride == 3) return CopyLinesBy<C, From, 3>(copy);
    if (copy.columns.x_stride == 4) return CopyLinesBy<C, From, 4>(copy);
  }
  CopyLinesBy<C, From, 0>(copy);
}

template <class C>
void CopyLines(const LineCopy& copy) {
  if constexpr (std::is_same_v<C, float>) {
    if (copy.type == runtime::kUint8) return CopyLinesFrom<C, uint8_t>(copy);
    if (copy.type == runtime::kInt8) return CopyLinesFrom<C, int8_t>(copy);
  }
  CopyLinesFrom<C, C>(copy);
}

template <class C>
HWY_FLATTEN void CopyPatches(const microkernels::PatchCopy& given) {
  const microkernels::PatchCopy copy = given;
  WithWidestStep<HWY_LANES(C)>(copy.columns, [&]<size_t N>(WholeStep<N>) HWY_ATTR {
    using Taps = WindowTaps<C, N, kAnyStep>;
    for (int64_t line = 0; line < copy.lines; ++line) {
      const C* x = static_cast<const C*>(copy.x) + line * copy.x_stride;
      C* to = static_cast<C*>(copy.to) + line * copy.pitch;
      CoverWithVectors<N>(copy.columns, [&](int64_t column) OPWEAVE_INLINE_LAMBDA {
        CoverWithVectors<Taps::kTaps>(copy.taps, [&](int64_t tap) OPWEAVE_INLINE_LAMBDA {
          const Taps loaded(x + column * copy.step + tap, copy.step);
          Unrolled<Taps::kTaps>([&](int64_t index) OPWEAVE_INLINE_LAMBDA {
            WholeStep<N>{column}.Store(Vec<C, N>(loaded.taps[index]), to + (tap + index) * copy.tap_stride);
          });
        });
      });
    }
  });
}

template <class C>
HWY_INLINE void InterleaveLine(const LineStore& store, const C* totals, C* y) {
  constexpr int64_t kLanes = HWY_LANES(C);
  int64_t done = 0;
  if (store.phases == 2 && store.width >= 2 * kLanes) {
    done = store.width / 2;
    CoverWithVectors<kLanes>(done, [&](int64_t at) OPWEAVE_INLINE_LAMBDA {
      const WholeStep<kLanes> step{at};
      hn::StoreInterleaved2(step.Load(totals).raw, step.Load(totals + store.phase_stride).raw,
                            typename Vec<C, kLanes>::D(), y + 2 * at);
    });
  }
  for (int64_t phase = 0; phase < store.phases; ++phase) {
    const C* from = totals + phase * store.phase_stride + done;
    for (int64_t at = done * store.phases + phase; at < store.width; at += store.phases) y[at] = *from++;
  }
}

template <class C>
HWY_FLATTEN void StoreLines(const LineStore& given) {
  constexpr int64_t kLanes = HWY_LANES(C);
  const LineStore store = given;
  const Storer<C> storer(store.store, store.y);
  for (int64_t line = 0; line < store.lines; ++line) {
    const C* totals = static_cast<const C*>(store.totals) + line * store.pitch;
    const int64_t offset = line * store.y_stride;
    if (store.phases > 1) {
      InterleaveLine(store, totals, static_cast<C*>(store.y) + offset);
    } else if (store.width >= kLanes) {
      CoverWithVectors<kLanes>(store.width, [&](int64_t at) OPWEAVE_INLINE_LAMBDA {
        storer.Store(WholeStep<kLanes>{at}, offset, WholeStep<kLanes>{at}.Load(totals));
      });
    } else if (store.y_stride == store.width && offset + kLanes <= store.lines * store.width) {
      // The next lines replace what is too much.
      storer.Store(WholeStep<kLanes>{0}, offset, WholeStep<kLanes>{0}.Load(totals));
    } else {
      storer.Store(PartialStep<kLanes>{0, static_cast<size_t>(store.width)}, offset,
                   WholeStep<kLanes>{0}.Load(totals));
    }
  }
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
