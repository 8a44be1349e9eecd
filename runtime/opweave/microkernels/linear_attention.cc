#include "opweave/microkernels/linear_attention.h"

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/linear_attention.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kStateLanes = HWY_LANES(float);
constexpr int64_t kStripVectors = 4;
constexpr int64_t kStripColumns = kStripVectors * kStateLanes;

template <class Visit>
HWY_INLINE void ForEachVectorOfStrip(const Visit& visit) {
  visit(0);
  visit(1);
  visit(2);
  visit(3);
}

HWY_FLATTEN void Step(const microkernels::LinearAttentionStep& token) {
  const hn::ScalableTag<float> d;
  using V = hn::Vec<decltype(d)>;
  const microkernels::LinearAttentionStep step = token;
  V update[kStripVectors];
  V totals[kStripVectors];
  const auto at = [&](int64_t row, int vector) {
    return step.state + row * kStripColumns + vector * kStateLanes;
  };
  const auto decay_of = [&](int64_t row) { return step.decay != nullptr ? step.decay[row] : 1.0F; };
  const auto read = [&](const auto& weight_of) HWY_ATTR {
    ForEachVectorOfStrip([&](int vector) HWY_ATTR { totals[vector] = hn::Zero(d); });
    for (int64_t row = 0; row < step.rows; ++row) {
      const V weight = hn::Set(d, weight_of(row));
      ForEachVectorOfStrip([&](int vector) HWY_ATTR {
        totals[vector] = hn::MulAdd(weight, hn::LoadU(d, at(row, vector)), totals[vector]);
      });
    }
  };
  ForEachVectorOfStrip([&](int vector)
                           HWY_ATTR { update[vector] = hn::LoadU(d, step.value + vector * kStateLanes); });
  if (step.beta != nullptr) {
    read([&](int64_t row) { return decay_of(row) * step.key[row]; });
    ForEachVectorOfStrip([&](int vector) HWY_ATTR {
      update[vector] = hn::Mul(hn::Set(d, *step.beta), hn::Sub(update[vector], totals[vector]));
    });
  }
  // The first query reads the state as it is written.
  ForEachVectorOfStrip([&](int vector) HWY_ATTR { totals[vector] = hn::Zero(d); });
  for (int64_t row = 0; row < step.rows; ++row) {
    const V decay = hn::Set(d, decay_of(row));
    const V key = hn::Set(d, step.key[row]);
    const V query = hn::Set(d, step.queries[row]);
    ForEachVectorOfStrip([&](int vector) HWY_ATTR {
      const V state = hn::MulAdd(key, update[vector], hn::Mul(decay, hn::LoadU(d, at(row, vector))));
      hn::StoreU(state, d, at(row, vector));
      totals[vector] = hn::MulAdd(query, state, totals[vector]);
    });
  }
  for (int64_t query = 0; query < step.query_count; ++query) {
    if (query > 0) read([&](int64_t row) { return step.queries[query * step.rows + row]; });
    ForEachVectorOfStrip([&](int vector) HWY_ATTR {
      hn::StoreU(totals[vector], d, step.outputs + query * kStripColumns + vector * kStateLanes);
    });
  }
}

constexpr microkernels::LinearAttentionMicrokernel kLinearAttentionDescriptor = {kStripColumns, Step};
constexpr const microkernels::LinearAttentionMicrokernel* kLinearAttention = &kLinearAttentionDescriptor;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const LinearAttentionMicrokernel& LinearAttentionFor(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const LinearAttentionMicrokernel* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kLinearAttention);
  return *WidestUpTo(instruction_set, kTable);
}

}  // namespace opweave::microkernels
#endif
