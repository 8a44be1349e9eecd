// The dispatch entries of the matrix products: each gives the driver this instruction set's microkernel.
#if defined(OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_MATRIX_PRODUCT_INL_H
#endif

#include "opweave/routines/gemm_driver.h"
#include "opweave/simd/vector-inl.h"

namespace opweave::simd::HWY_NAMESPACE {

template <class T>
void MatrixProduct(runtime::RoutineCall& call) {
  routines::RunGemm(call, routines::MatrixProduct(call, false), microkernels::GemmFor<T>(kInstructionSet));
}

template <class T>
void AffineProduct(runtime::RoutineCall& call) {
  routines::RunGemm(call, routines::MatrixProduct(call, true), microkernels::GemmFor<T>(kInstructionSet));
}

template <class T>
runtime::Tensor PackForMatrixProduct(const runtime::TensorView& constant,
                                     const runtime::AttributeValue* /*attributes*/) {
  if (constant.rank != 2) return {};
  return routines::PrepackWeights(runtime::Window(constant), microkernels::GemmFor<T>(kInstructionSet));
}

template <class T>
runtime::Tensor PackForAffineProduct(const runtime::TensorView& constant,
                                     const runtime::AttributeValue* attributes) {
  if (constant.rank != 2) return {};
  return routines::PrepackWeights(routines::RightFactor(constant, attributes),
                                  microkernels::GemmFor<T>(kInstructionSet));
}

}  // namespace opweave::simd::HWY_NAMESPACE

#endif
