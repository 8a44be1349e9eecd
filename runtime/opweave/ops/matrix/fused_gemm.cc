#include "opweave/ops/matrix/fused_gemm.h"

#include <cmath>

#include "opweave/ops/common/float_copies.h"
#include "opweave/ops/common/products.h"
#include "opweave/ops/common/recurrent_layers.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {
namespace {

microkernels::Activation ActivationOf(const FusedGemmOp::Attributes& attributes) {
  std::span<const float> alpha(&attributes.activation_alpha, std::isnan(attributes.activation_alpha) ? 0 : 1);
  std::span<const float> beta(&attributes.activation_beta, std::isnan(attributes.activation_beta) ? 0 : 1);
  return ReadGateActivation(attributes.activation, alpha, beta);
}

}  // namespace

struct FusedGemmOp::State {
  Tensor packed_b;
};

void FusedGemmOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ActivationOf(attributes);
  outputs.Set(kY, inputs[kA].element_type, InferGemm(inputs, attributes.trans_a, attributes.trans_b).view());
}

std::shared_ptr<const FusedGemmOp::State> FusedGemmOp::Prepare(InstructionSet instruction_set,
                                                               const Attributes& attributes,
                                                               const Inputs& constants) {
  return PrepareProduct<State>(instruction_set, constants, kB, attributes.trans_b);
}

void FusedGemmOp::Run(const Context& context, const State* state, const Attributes& attributes,
                      const Inputs& inputs, Outputs& outputs) {
  const TensorView y = outputs.Make(kY);
  routines::MatrixProduct product(Factor(inputs[kA], attributes.trans_a).view(),
                                  Factor(inputs[kB], attributes.trans_b).view(), y);
  product.transposes_a = attributes.trans_a;
  product.transposes_b = attributes.trans_b;
  product.alpha = attributes.alpha;
  if (inputs.Has(kC)) product.SetAddend(inputs[kC], attributes.beta);
  routines::RunGemm(context, product, state != nullptr ? &state->packed_b : nullptr);
  const microkernels::Activation activation = ActivationOf(attributes);
  InComputedType(context, y, y, [&](const TensorView& from, const TensorView& to) {
    if (from.data != to.data) CopyFloats(context, from, to);
    context.TeamFor(to).ForRanges(to.size(), [&](int64_t begin, int64_t end) {
      microkernels::ActivateAll(activation, microkernels::Matrix(to.data, to.element_type, 0).From(0, begin),
                                1, end - begin, context.instruction_set());
    });
  });
}

}  // namespace opweave::ops
