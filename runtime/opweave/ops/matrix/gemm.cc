#include "opweave/ops/matrix/gemm.h"

#include <numeric>
#include <utility>

#include "opweave/ops/common/products.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {
namespace {

/// A transposition swaps the last two axes, and leaves a vector as it is.
FixedShape FactorShape(Dims dims, bool transposed) {
  FixedShape shape;
  shape.Append(dims);
  if (transposed && shape.rank > 1) std::swap(shape.dims[shape.rank - 2], shape.dims[shape.rank - 1]);
  return shape;
}

Window Factor(const TensorView& view, bool transposed) {
  Window factor(view);
  if (transposed && view.rank > 1) factor.Swap(view.rank - 2, view.rank - 1);
  return factor;
}

}  // namespace

struct GemmOp::State {
  Tensor packed_b;
};

void GemmOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (inputs[kB].rank != 2) FailProduct(inputs, "the second must be a matrix");
  const FixedShape a = FactorShape(inputs[kA].shape(), attributes.trans_a);
  const FixedShape b = FactorShape(inputs[kB].shape(), attributes.trans_b);
  const FixedShape shape = InferProduct(inputs, a.view(), b.view());
  if (inputs.Has(kC) && !MayBroadcastTo(inputs[kC].shape(), shape.view()))
    Fail("cannot broadcast ", inputs.NameOf(kC), " ", DimsText(inputs[kC].shape()), " to ",
         DimsText(shape.view()));
  outputs.Set(kY, inputs[kA].element_type, shape.view());
}

std::shared_ptr<const GemmOp::State> GemmOp::Prepare(InstructionSet instruction_set,
                                                     const Attributes& attributes, const Inputs& constants) {
  if (constants[kB].rank != 2) return nullptr;
  return std::make_shared<State>(State{routines::PrepackWeights(
      Factor(constants[kB], attributes.trans_b), instruction_set, constants.IsDisposable(kB))});
}

void GemmOp::Run(const Context& context, const State* state, const Attributes& attributes,
                 const Inputs& inputs, Outputs& outputs) {
  routines::MatrixProduct product(Factor(inputs[kA], attributes.trans_a).view(),
                                  Factor(inputs[kB], attributes.trans_b).view(), outputs.Make(kY));
  product.alpha = attributes.alpha;
  if (inputs.Has(kC)) product.SetAddend(inputs[kC], attributes.beta);
  routines::RunGemm(context, product, state != nullptr ? &state->packed_b : nullptr);
}

}  // namespace opweave::ops
