#include "opweave/microkernels/interleave.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/interleave.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

/// The interleaved side is an operand in memory, which the caller walks through in order.
HWY_INLINE void PrefetchLater(const void* first, int64_t bytes) {
  constexpr uintptr_t kAhead = 4096;
#pragma GCC unroll 4
  for (int64_t line = 0; line < bytes; line += 64) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(first) + kAhead + line));
  }
}

template <class U, int64_t kRuns>
void SplitRuns(const std::byte* interleaved, std::byte* runs, int64_t stride, int64_t count) {
  constexpr int64_t kLanes = HWY_LANES(U);
  const hn::ScalableTag<U> d;
  const auto* from = reinterpret_cast<const U*>(interleaved);
  const auto run = [=](int64_t index) { return reinterpret_cast<U*>(runs + index * stride); };
  int64_t at = 0;
  for (; at < count && count >= kLanes; at += kLanes) {
    at = std::min(at, count - kLanes);
    PrefetchLater(from + at * kRuns, kRuns * kLanes * sizeof(U));
    hn::Vec<decltype(d)> parts[kRuns];
    if constexpr (kRuns == 2) hn::LoadInterleaved2(d, from + at * kRuns, parts[0], parts[1]);
    if constexpr (kRuns == 3) hn::LoadInterleaved3(d, from + at * kRuns, parts[0], parts[1], parts[2]);
    if constexpr (kRuns == 4)
      hn::LoadInterleaved4(d, from + at * kRuns, parts[0], parts[1], parts[2], parts[3]);
#pragma GCC unroll 4
    for (int64_t index = 0; index < kRuns; ++index) hn::StoreU(parts[index], d, run(index) + at);
  }
  for (at *= kRuns; at < count * kRuns; ++at) std::memcpy(run(at % kRuns) + at / kRuns, from + at, sizeof(U));
}

template <class U, int64_t kRuns>
void JoinRuns(const std::byte* runs, int64_t stride, std::byte* interleaved, int64_t count) {
  constexpr int64_t kLanes = HWY_LANES(U);
  const hn::ScalableTag<U> d;
  auto* to = reinterpret_cast<U*>(interleaved);
  const auto run = [=](int64_t index) { return reinterpret_cast<const U*>(runs + index * stride); };
  int64_t at = 0;
  for (; at < count && count >= kLanes; at += kLanes) {
    at = std::min(at, count - kLanes);
    PrefetchLater(to + at * kRuns, kRuns * kLanes * sizeof(U));
    const auto part = [&](int64_t index) HWY_ATTR { return hn::LoadU(d, run(index) + at); };
    if constexpr (kRuns == 2) hn::StoreInterleaved2(part(0), part(1), d, to + at * kRuns);
    if constexpr (kRuns == 3) hn::StoreInterleaved3(part(0), part(1), part(2), d, to + at * kRuns);
    if constexpr (kRuns == 4) hn::StoreInterleaved4(part(0), part(1), part(2), part(3), d, to + at * kRuns);
  }
  for (at *= kRuns; at < count * kRuns; ++at) std::memcpy(to + at, run(at % kRuns) + at / kRuns, sizeof(U));
}

template <class U, int64_t kRuns>
constexpr microkernels::InterleaveMicrokernels kPair = {SplitRuns<U, kRuns>, JoinRuns<U, kRuns>};

/// By width, and then by the number of runs.
constexpr microkernels::InterleaveMicrokernels kInterleaves[] = {
    kPair<uint8_t, 2>,  kPair<uint8_t, 3>,  kPair<uint8_t, 4>,  kPair<uint16_t, 2>,
    kPair<uint16_t, 3>, kPair<uint16_t, 4>, kPair<uint32_t, 2>, kPair<uint32_t, 3>,
    kPair<uint32_t, 4>, kPair<uint64_t, 2>, kPair<uint64_t, 3>, kPair<uint64_t, 4>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const InterleaveMicrokernels& InterleaveFor(int64_t width, int64_t runs,
                                            runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const InterleaveMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kInterleaves);
  const int64_t first = std::countr_zero(static_cast<uint64_t>(width)) * (kMaxInterleaved - 1);
  return WidestUpTo(instruction_set, kTable)[first + runs - 2];
}

}  // namespace opweave::microkernels
#endif
