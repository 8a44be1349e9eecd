#include "opweave/ops/movement/tri_matrix.h"

#include "opweave/routines/movement.h"

namespace opweave::ops {

void TriMatrixOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  InferTriangles(inputs, outputs);
}

void TriMatrixOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                      Outputs& outputs) {
  routines::FillTriangles(context, inputs[kValues], outputs.Make(kY));
}

}  // namespace opweave::ops
