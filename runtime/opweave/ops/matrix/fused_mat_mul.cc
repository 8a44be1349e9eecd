#include "opweave/ops/matrix/fused_mat_mul.h"

#include "opweave/ops/common/products.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {

struct FusedMatMulOp::State {
  Tensor packed_b;
};

void FusedMatMulOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const auto shape_of = [&](size_t input, bool transposes_batch, bool transposed) {
    FixedShape shape;
    shape.Append(inputs[input].shape());
    if (transposes_batch && shape.rank < 3) FailProduct(inputs, "transBatch needs three axes or more");
    if (transposes_batch) std::rotate(shape.dims, shape.dims + 1, shape.dims + shape.rank - 1);
    return FactorShape(shape.view(), transposed);
  };
  outputs.Set(kY, inputs[kA].element_type,
              InferProduct(inputs, shape_of(kA, attributes.trans_batch_a, attributes.trans_a).view(),
                           shape_of(kB, attributes.trans_batch_b, attributes.trans_b).view())
                  .view());
}

std::shared_ptr<const FusedMatMulOp::State> FusedMatMulOp::Prepare(InstructionSet instruction_set,
                                                                   const Attributes& attributes,
                                                                   const Inputs& constants) {
  return PrepareProduct<State>(instruction_set, constants, kB, attributes.trans_b);
}

void FusedMatMulOp::Run(const Context& context, const State* state, const Attributes& attributes,
                        const Inputs& inputs, Outputs& outputs) {
  const auto factor = [&](size_t input, bool transposes_batch, bool transposed) {
    Window window(inputs[input]);
    for (size_t axis = 0; transposes_batch && axis + 2 < inputs[input].rank; ++axis)
      window.Swap(axis, axis + 1);
    return Factor(window.view(), transposed);
  };
  routines::MatrixProduct product(factor(kA, attributes.trans_batch_a, attributes.trans_a).view(),
                                  factor(kB, attributes.trans_batch_b, attributes.trans_b).view(),
                                  outputs.Make(kY));
  product.transposes_a = attributes.trans_a;
  product.transposes_b = attributes.trans_b;
  product.alpha = attributes.alpha;
  routines::RunGemm(context, product, state != nullptr ? &state->packed_b : nullptr);
}

}  // namespace opweave::ops
