#include "opweave/ops/matrix/gemm.h"

#include "opweave/ops/common/products.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {

struct GemmOp::State {
  Tensor packed_b;
};

void GemmOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kA].element_type, InferGemm(inputs, attributes.trans_a, attributes.trans_b).view());
}

std::shared_ptr<const GemmOp::State> GemmOp::Prepare(InstructionSet instruction_set,
                                                     const Attributes& attributes, const Inputs& constants) {
  return PrepareProduct<State>(instruction_set, constants, kB, attributes.trans_b);
}

void GemmOp::Run(const Context& context, const State* state, const Attributes& attributes,
                 const Inputs& inputs, Outputs& outputs) {
  routines::MatrixProduct product(Factor(inputs[kA], attributes.trans_a).view(),
                                  Factor(inputs[kB], attributes.trans_b).view(), outputs.Make(kY));
  product.transposes_a = attributes.trans_a;
  product.transposes_b = attributes.trans_b;
  product.alpha = attributes.alpha;
  if (inputs.Has(kC)) product.SetAddend(inputs[kC], attributes.beta);
  routines::RunGemm(context, product, state != nullptr ? &state->packed_b : nullptr);
}

}  // namespace opweave::ops
