#include "opweave/ops/quantization/mat_mul_integer.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kMatMulIntegerOperands = {MatMulIntegerOp::kA, MatMulIntegerOp::kAZeroPoint,
                                                    MatMulIntegerOp::kB, MatMulIntegerOp::kBZeroPoint};

}  // namespace

struct MatMulIntegerOp::State {
  routines::IntegerFilters filters;
};

void MatMulIntegerOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape = InferIntegerProduct(inputs, kMatMulIntegerOperands);

  outputs.Set(kY, kInt32, shape.view());
}

std::shared_ptr<const MatMulIntegerOp::State> MatMulIntegerOp::Prepare(InstructionSet instruction_set,
                                                                       const Attributes& /*attributes*/,
                                                                       const Inputs& constants) {
  return StateOf<State>(PackIntegerFactor(constants, kMatMulIntegerOperands, instruction_set));
}

void MatMulIntegerOp::Run(const Context& context, const State* state, const Attributes& /*attributes*/,
                          const Inputs& inputs, Outputs& outputs) {
  MultiplyIntegers(context, FiltersIn(state), inputs, kMatMulIntegerOperands, inputs[kA], inputs[kAZeroPoint],
                   {}, outputs.Make(kY));
}

}  // namespace opweave::ops
