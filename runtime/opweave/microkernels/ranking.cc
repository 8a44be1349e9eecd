#include "opweave/microkernels/ranking.h"

#include <bit>
#include <limits>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/ranking.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

template <class Key>
HWY_FLATTEN void MakeKeys(const void* numbers, int64_t count, Key infinity, Key flip, Key* keys) {
  using V = Vec<Key, HWY_LANES(Key)>;
  const V greatest(std::numeric_limits<Key>::max());
  ForEachStep<V::kLanes>(count, [=](auto step) HWY_ATTR {
    V key = step.Load(static_cast<const Key*>(numbers));
    if (infinity != 0) {
      const V magnitude = key & greatest;
      key = Where(magnitude > V(infinity), greatest, Where(key < 0, -magnitude, magnitude));
    }
    step.Store(key ^ V(flip), keys);
  });
}

template <class Key>
HWY_FLATTEN Key GreatestKey(const Key* keys, int64_t count) {
  return FoldRow<FoldMax, Key, HWY_LANES(Key)>(count, [=](auto step) HWY_ATTR { return step.Load(keys); });
}

template <class Key>
HWY_FLATTEN int64_t ListReaching(const Key* keys, int64_t begin, int64_t end, Key floor, int64_t* places) {
  using V = Vec<Key, HWY_LANES(Key)>;
  int64_t count = 0;
  int64_t at = begin;
  for (; at + int64_t{V::kLanes} <= end; at += V::kLanes) {
    for (uint64_t bits = (~(WholeStep<V::kLanes>{at}.Load(keys) < V(floor))).Bits(); bits != 0;
         bits &= bits - 1)
      places[count++] = at + std::countr_zero(bits);
  }
  for (; at < end; ++at) {
    places[count] = at;
    count += keys[at] >= floor ? 1 : 0;
  }
  return count;
}

template <class Key>
constexpr microkernels::RankingMicrokernels<Key> kRankingDescriptor = {MakeKeys<Key>, GreatestKey<Key>,
                                                                       ListReaching<Key>};
template <class Key>
constexpr const microkernels::RankingMicrokernels<Key>* kRanking = &kRankingDescriptor<Key>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

template <class Key>
const RankingMicrokernels<Key>& RankingFor(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const RankingMicrokernels<Key>* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kRanking<Key>);
  return *WidestUpTo(instruction_set, kTable);
}

template const RankingMicrokernels<int8_t>& RankingFor(runtime::InstructionSet);
template const RankingMicrokernels<int16_t>& RankingFor(runtime::InstructionSet);
template const RankingMicrokernels<int32_t>& RankingFor(runtime::InstructionSet);
template const RankingMicrokernels<int64_t>& RankingFor(runtime::InstructionSet);

}  // namespace opweave::microkernels
#endif
