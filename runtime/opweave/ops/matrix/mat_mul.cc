#include "opweave/ops/matrix/mat_mul.h"

#include "opweave/ops/common/products.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {

void MatMulOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kA].element_type,
              InferProduct(inputs, inputs[kA].shape(), inputs[kB].shape()).view());
}

Tensor MatMulOp::Prepare(InstructionSet instruction_set, const Attributes& /*attributes*/,
                         const TensorView& constant) {
  return constant.rank == 2 ? routines::PrepackWeights(Window(constant), instruction_set) : Tensor();
}

void MatMulOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                   Outputs& outputs) {
  routines::RunGemm(context, routines::MatrixProduct(inputs[kA], inputs[kB], outputs.Make(kY)));
}

}  // namespace opweave::ops
