// Swaps the halves of each row and negates one of them.
#pragma once

#include "opweave/base/routine_call.h"
#include "opweave/cuda/elementwise.cuh"
#include "opweave/op/template_inference.h"

namespace opweave::cuda {

struct FlipBitsFormula {
  template <class V>
  OPWEAVE_FORMULA V operator()(V x, V flip) const {
    return x ^ flip;
  }
};

/// Negates one half or neither, by the index of the half. It lives on the device, as an operand must.
template <class U>
static __device__ const U kSignFlips[3] = {0, U{1} << (8 * sizeof(U) - 1), 0};

/// This is an elementwise pass over [rows, 2, half], which reads the middle axis backwards.
template <class Attributes, class In, class Out>
void SwapHalves(runtime::RoutineCall& call, const Launch& launch) {
  using U = Word<sizeof(Out)>;
  const runtime::TensorView y = ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>);
  const int64_t elements = runtime::ElementCount(y.shape());
  if (elements == 0) return;
  const int64_t half = y.shape().back() / 2;
  const int64_t dims[] = {elements / (2 * half), 2, half};
  const int64_t swapped[] = {2 * half, -half, 1};
  const int64_t by_half[] = {0, 1, 0};
  void* flips = nullptr;
  Check(cudaGetSymbolAddress(&flips, kSignFlips<U>), "find a constant on the GPU");
  const bool negate_first = Attributes::From(call.attributes()).side == Attributes::SideChoice::kRight;
  const auto view = [&](void* data, const int64_t* strides) {
    return runtime::TensorView{data, dims, strides, 3, y.element_type, y.device};
  };
  const runtime::TensorView inputs[] = {view(static_cast<U*>(call.input(0).data) + half, swapped),
                                        view(static_cast<U*>(flips) + (negate_first ? 1 : 0), by_half)};
  const runtime::TensorView output = view(y.data, nullptr);
  kElementwise<FlipBitsFormula, Inputs<U, U>, Outputs<U>>.elementwise(
      {{nullptr, runtime::kMaxLoopStep}, nullptr, inputs, {&output, 1}, dims, {}}, launch);
}

}  // namespace opweave::cuda
