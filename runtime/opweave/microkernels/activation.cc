#include "opweave/microkernels/activation.h"

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/activation.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::Activation;
using microkernels::Matrix;

template <class C, class Function>
HWY_INLINE void Apply(const Matrix& block, int64_t rows, int64_t columns, const Function& function) {
  if (block.row_stride == columns) columns *= std::exchange(rows, 1);
  for (int64_t row = 0; row < rows; ++row) {
    C* values = block.From(row).as<C>();
    ForEachStep<HWY_LANES(C)>(columns,
                              [&](auto step) HWY_ATTR { step.Store(function(step.Load(values)), values); });
  }
}

template <class C>
HWY_FLATTEN void ActivateBlock(const Activation& activation, const Matrix& block, int64_t rows,
                               int64_t columns) {
  VisitActivation<Vec<C, HWY_LANES(C)>>(
      activation, [&](const auto& function) HWY_ATTR { Apply<C>(block, rows, columns, function); });
}

template <class C>
constexpr microkernels::ActivationMicrokernel kActivateBlock = ActivateBlock<C>;
template <class C>
constexpr const microkernels::ActivationMicrokernel* kActivation = &kActivateBlock<C>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

void ActivateAll(const Activation& activation, const Matrix& block, int64_t rows, int64_t columns,
                 InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const ActivationMicrokernel* kFloats[] = OPWEAVE_PER_INSTRUCTION_SET(kActivation<float>);
  static constexpr const ActivationMicrokernel* kDoubles[] = OPWEAVE_PER_INSTRUCTION_SET(kActivation<double>);
  (*WidestUpTo(instruction_set, block.type == runtime::kFloat64 ? kDoubles : kFloats))(activation, block,
                                                                                       rows, columns);
}

}  // namespace opweave::microkernels
#endif
