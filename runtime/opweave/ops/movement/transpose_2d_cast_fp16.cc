#include "opweave/ops/movement/transpose_2d_cast_fp16.h"

#include "opweave/routines/movement.h"

namespace opweave::ops {

void Transpose2dCastFp16Op::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                  OutputFacts& outputs) {
  InferTransposedMatrix(inputs, kFloat16, outputs);
}

void Transpose2dCastFp16Op::Run(const Context& context, const Attributes& /*attributes*/,
                                const Inputs& inputs, Outputs& outputs) {
  routines::TransposeCast(context, inputs[kX], outputs.Make(kY));
}

}  // namespace opweave::ops
