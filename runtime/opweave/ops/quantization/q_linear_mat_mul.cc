#include "opweave/ops/quantization/q_linear_mat_mul.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kQLinearMatMulOperands = {QLinearMatMulOp::kA, QLinearMatMulOp::kAZeroPoint,
                                                    QLinearMatMulOp::kB, QLinearMatMulOp::kBZeroPoint};

}  // namespace

struct QLinearMatMulOp::State {
  routines::IntegerFilters filters;
};

void QLinearMatMulOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape = InferIntegerProduct(inputs, kQLinearMatMulOperands);
  RequireScalars(inputs, {kAScale, kYScale, kYZeroPoint});
  RequireLists(inputs, {kBScale}, ColumnsOf(inputs, kQLinearMatMulOperands));
  outputs.Set(kY, inputs[kYZeroPoint].element_type, shape.view());
}

std::shared_ptr<const QLinearMatMulOp::State> QLinearMatMulOp::Prepare(InstructionSet instruction_set,
                                                                       const Attributes& /*attributes*/,
                                                                       const Inputs& constants) {
  return StateOf<State>(PackIntegerFactor(constants, kQLinearMatMulOperands, instruction_set));
}

void QLinearMatMulOp::Run(const Context& context, const State* state, const Attributes& /*attributes*/,
                          const Inputs& inputs, Outputs& outputs) {
  MultiplyIntegers(context, FiltersIn(state), inputs, kQLinearMatMulOperands, inputs[kA], inputs[kAZeroPoint],
                   {.of_weights = inputs[kBScale],
                    .of_input = ScaleAt(inputs, kAScale),
                    .of_output = ScaleAt(inputs, kYScale),
                    .output_zero = routines::ByteAt(inputs[kYZeroPoint])},
                   outputs.Make(kY));
}

}  // namespace opweave::ops
