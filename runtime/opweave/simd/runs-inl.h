// Loops over consecutive elements that the microkernels share.
#if defined(OPWEAVE_SIMD_RUNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_RUNS_INL_H
#undef OPWEAVE_SIMD_RUNS_INL_H
#else
#define OPWEAVE_SIMD_RUNS_INL_H
#endif

#include "opweave/simd/targets.h"

#include <hwy/cache_control.h>

#include "opweave/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <class T>
using Word = hwy::UnsignedFromSize<sizeof(T)>;

template <size_t N>
using LaneCount = std::integral_constant<size_t, N>;

/// Calls step(lanes, index) until `count` elements are covered, with N lanes at a time and fewer at the end.
template <size_t N, class Step>
HWY_INLINE void ForEachVector(int64_t count, const Step& step) {
  int64_t index = 0;
  for (; index + int64_t{N} <= count; index += N) step(LaneCount<N>(), index);
  if constexpr (N > 4) {
    for (; index + 4 <= count; index += 4) step(LaneCount<4>(), index);
  }
  for (; index < count; ++index) step(LaneCount<1>(), index);
}

template <size_t N, class T>
HWY_INLINE auto LoadLanes(LaneCount<N> /*lanes*/, const T* from) {
  return Lanes<T>::template Load<N, uint32_t>(reinterpret_cast<const std::byte*>(from));
}

template <class V, class T>
HWY_INLINE void StoreLanes(V values, T* to, bool stream = false) {
  Lanes<T>::Store(values, reinterpret_cast<std::byte*>(to), stream);
}

/// Writes make(lanes, index) over `count` elements. The stores between the first and the last are aligned,
/// and overlap those two, so `make` must not read what is being written.
template <size_t N, class T, class Make>
HWY_INLINE void WriteRun(T* to, int64_t count, bool stream, const Make& make) {
  constexpr int64_t kLanes = N;
  if (count < kLanes) {
    if constexpr (N > 1) WriteRun<(N > 4 ? 4 : 1)>(to, count, false, make);
    return;
  }
  int64_t index = count > 4 * kLanes ? (0 - reinterpret_cast<uintptr_t>(to)) / sizeof(T) % N : 0;
  if (index != 0) StoreLanes(make(LaneCount<N>(), 0), to);
  for (; index + kLanes <= count; index += kLanes)
    StoreLanes(make(LaneCount<N>(), index), to + index, stream);
  if (index != count) StoreLanes(make(LaneCount<N>(), count - kLanes), to + count - kLanes);
}

template <class U>
HWY_INLINE void FillRun(U* to, int64_t count, U value, bool stream) {
  WriteRun<HWY_LANES(U)>(to, count, stream,
                         [value](auto lanes, int64_t) HWY_ATTR { return Vec<U, lanes>(value); });
}

/// Converts through float32.
template <class From, class To>
HWY_INLINE void ConvertRun(const From* from, To* to, int64_t count, bool stream) {
  WriteRun<HWY_LANES(float)>(to, count, stream, [from](auto lanes, int64_t index) HWY_ATTR {
    return LoadLanes(lanes, from + index);
  });
}

template <class U>
HWY_INLINE void CopyRun(const U* from, U* to, int64_t count, bool stream) {
  WriteRun<HWY_LANES(U)>(to, count, stream, [from](auto lanes, int64_t index) HWY_ATTR {
    return LoadLanes(lanes, from + index);
  });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
