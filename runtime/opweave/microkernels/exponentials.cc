#include "opweave/microkernels/exponentials.h"

#include <cmath>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/exponentials.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/math-inl.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN void Exponentiate(T* values, int64_t count) {
  ForEachStep<HWY_LANES(T)>(count, [=](auto step) HWY_ATTR { step.Store(Exp(step.Load(values)), values); });
}

template <class T>
HWY_FLATTEN void LogSoftmaxRow(T* row, int64_t length) {
  constexpr size_t kLanes = HWY_LANES(T);
  using V = Vec<T, kLanes>;
  const T peak = FoldRow<FoldMax, T, kLanes>(length, [=](auto step) HWY_ATTR { return step.Load(row); });
  // The greatest elements are counted apart: beside their 1, small terms would vanish.
  V peaks(0);
  V others(0);
  ForEachStep<kLanes>(length, [&](auto step) HWY_ATTR {
    const V shifted = step.PadWith(step.Load(row) - peak, V(-kInfinity));
    peaks = peaks + Where(shifted == 0, V(1), V(0));
    others = others + Where(shifted == 0, V(0), Exp(shifted));
  });
  const T logarithm = std::log1p(FoldLanes<FoldSum>(others) + (FoldLanes<FoldSum>(peaks) - 1));
  ForEachStep<kLanes>(length,
                      [=](auto step) HWY_ATTR { step.Store(step.Load(row) - peak - logarithm, row); });
}

template <class T>
constexpr microkernels::ExponentialMicrokernels<T> kExponentialDescriptor = {Exponentiate<T>,
                                                                             LogSoftmaxRow<T>};
template <class T>
constexpr const microkernels::ExponentialMicrokernels<T>* kExponentials = &kExponentialDescriptor<T>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

template <class T>
const ExponentialMicrokernels<T>& ExponentialsFor(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const ExponentialMicrokernels<T>* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kExponentials<T>);
  return *WidestUpTo(instruction_set, kTable);
}

template const ExponentialMicrokernels<float>& ExponentialsFor(runtime::InstructionSet);
template const ExponentialMicrokernels<double>& ExponentialsFor(runtime::InstructionSet);

}  // namespace opweave::microkernels
#endif
