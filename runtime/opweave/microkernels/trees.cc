#include "opweave/microkernels/trees.h"

#include <utility>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/trees.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
constexpr const microkernels::TreeMicrokernels* kTrees = nullptr;
#else
namespace hn = hwy::HWY_NAMESPACE;
using microkernels::kRankLanes;
using microkernels::SweepNode;

void NarrowRanks(const uint32_t* ranks, int64_t stride, int64_t groups, uint32_t first, int8_t* bytes) {
  const hn::CappedTag<int32_t, kRankLanes> d;
  const hn::Rebind<int8_t, decltype(d)> narrow;
  const auto middle = hn::Set(d, static_cast<int32_t>(first) + 128);
  for (; groups > 0; --groups, ranks += stride, bytes += kRankLanes) {
    for (size_t lane = 0; lane < kRankLanes; lane += hn::Lanes(d)) {
      const auto rank = hn::LoadU(d, reinterpret_cast<const int32_t*>(ranks) + lane);
      hn::StoreU(hn::DemoteTo(narrow, hn::Sub(rank, middle)), narrow, bytes + lane);
    }
  }
}

template <size_t... kVector>
HWY_INLINE void SweepVectors(const SweepNode* node, int64_t count, const int8_t* columns, uint8_t* leaves,
                             std::index_sequence<kVector...> /*vectors*/) {
  constexpr size_t kLanes = HWY_LANES(int8_t);
  const hn::ScalableTag<int8_t> d;
  const auto spread = [d](uint32_t bytes)
                          HWY_ATTR { return hn::BitCast(d, hn::Set(hn::ScalableTag<uint32_t>(), bytes)); };
  hn::Vec<decltype(d)> reached[] = {(static_cast<void>(kVector), hn::Zero(d))...};
  for (const SweepNode* end = node + count; node != end; ++node) {
    const int8_t* column = columns + node->column;
    const auto threshold = spread(node->threshold);
    const auto first = spread(node->first);
    const auto first_right = spread(node->first_right);
    ((reached[kVector] = hn::IfThenElse(hn::And(hn::Eq(reached[kVector], first),
                                                hn::Gt(hn::LoadU(d, column + kVector * kLanes), threshold)),
                                        first_right, reached[kVector])),
     ...);
  }
  (hn::StoreU(reached[kVector], d, reinterpret_cast<int8_t*>(leaves) + kVector * kLanes), ...);
}

void Sweep(const SweepNode* nodes, int64_t count, const int8_t* columns, uint8_t* leaves) {
  SweepVectors(nodes, count, columns, leaves,
               std::make_index_sequence<microkernels::kSweepRows / HWY_LANES(int8_t)>());
}

constexpr microkernels::TreeMicrokernels kTreeDescriptor = {NarrowRanks, Sweep};
constexpr const microkernels::TreeMicrokernels* kTrees = &kTreeDescriptor;
#endif

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const TreeMicrokernels* TreesFor(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const TreeMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kTrees);
  return WidestUpTo(instruction_set, kTable);
}

}  // namespace opweave::microkernels
#endif
