#include "opweave/ops/movement/transpose_2d_cast_fp32.h"

#include "opweave/routines/movement.h"

namespace opweave::ops {

void Transpose2dCastFp32Op::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                  OutputFacts& outputs) {
  InferTransposedMatrix(inputs, kFloat32, outputs);
}

void Transpose2dCastFp32Op::Run(const Context& context, const Attributes& /*attributes*/,
                                const Inputs& inputs, Outputs& outputs) {
  routines::TransposeCast(context, inputs[kX], outputs.Make(kY));
}

}  // namespace opweave::ops
