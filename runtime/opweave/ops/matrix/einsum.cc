#include "opweave/ops/matrix/einsum.h"

#include "opweave/ops/common/equation.h"

namespace opweave::ops {

void EinsumOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kOutput, inputs[kInputs].element_type, Equation(attributes.equation, inputs).shape.view());
}

void EinsumOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  const Equation equation(attributes.equation, inputs);
  routines::Contract(context, inputs.views(), equation.operands, outputs.Make(kOutput), equation.result);
}

}  // namespace opweave::ops
