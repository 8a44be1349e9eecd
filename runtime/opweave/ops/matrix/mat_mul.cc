#include "opweave/ops/matrix/mat_mul.h"

#include "opweave/ops/common/products.h"
#include "opweave/routines/gemm_driver.h"
#include "opweave/routines/prepacked_weights.h"

namespace opweave::ops {

struct MatMulOp::State {
  Tensor packed_b;
};

void MatMulOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kA].element_type,
              InferProduct(inputs, inputs[kA].shape(), inputs[kB].shape()).view());
}

std::shared_ptr<const MatMulOp::State> MatMulOp::Prepare(InstructionSet instruction_set,
                                                         const Attributes& /*attributes*/,
                                                         const Inputs& constants) {
  if (constants[kB].rank != 2) return nullptr;
  return std::make_shared<State>(
      State{routines::PrepackWeights(Window(constants[kB]), instruction_set, constants.IsDisposable(kB))});
}

void MatMulOp::Run(const Context& context, const State* state, const Attributes& /*attributes*/,
                   const Inputs& inputs, Outputs& outputs) {
  routines::RunGemm(context, routines::MatrixProduct(inputs[kA], inputs[kB], outputs.Make(kY)),
                    state != nullptr ? &state->packed_b : nullptr);
}

}  // namespace opweave::ops
