// The dispatch entries of attention: each tells the driver its instruction set.
#if defined(OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H
#endif

#include "opweave/routines/attention/driver.h"
#include "opweave/simd/vector-inl.h"

namespace opweave::simd::HWY_NAMESPACE {

// The driver reads and writes every type of float, so T only names the variant.

template <class T>
void ModifiedAttention(runtime::RoutineCall& call) {
  routines::RunFlexAttention(call, kInstructionSet);
}

template <class T>
void MaskedAttention(runtime::RoutineCall& call) {
  routines::RunStandardAttention(call, kInstructionSet);
}

}  // namespace opweave::simd::HWY_NAMESPACE

#endif
