#include "opweave/ops/quantization/mat_mul_integer_to_float.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kMatMulIntegerToFloatOperands = {
    MatMulIntegerToFloatOp::kA, MatMulIntegerToFloatOp::kAZeroPoint, MatMulIntegerToFloatOp::kB,
    MatMulIntegerToFloatOp::kBZeroPoint};

}  // namespace

struct MatMulIntegerToFloatOp::State {
  routines::IntegerFilters filters;
};

void MatMulIntegerToFloatOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                   OutputFacts& outputs) {
  const FixedShape shape = InferIntegerProduct(inputs, kMatMulIntegerToFloatOperands);
  RequireScalars(inputs, {kAScale});
  RequireLists(inputs, {kBScale, kBias}, ColumnsOf(inputs, kMatMulIntegerToFloatOperands));
  outputs.Set(kY, kFloat32, shape.view());
}

std::shared_ptr<const MatMulIntegerToFloatOp::State> MatMulIntegerToFloatOp::Prepare(
    InstructionSet instruction_set, const Attributes& /*attributes*/, const Inputs& constants) {
  return StateOf<State>(PackIntegerFactor(constants, kMatMulIntegerToFloatOperands, instruction_set));
}

void MatMulIntegerToFloatOp::Run(const Context& context, const State* state, const Attributes& /*attributes*/,
                                 const Inputs& inputs, Outputs& outputs) {
  MultiplyIntegers(
      context, FiltersIn(state), inputs, kMatMulIntegerToFloatOperands, inputs[kA], inputs[kAZeroPoint],
      {.of_weights = inputs[kBScale], .of_input = ScaleAt(inputs, kAScale), .bias = inputs[kBias]},
      outputs.Make(kY));
}

}  // namespace opweave::ops
