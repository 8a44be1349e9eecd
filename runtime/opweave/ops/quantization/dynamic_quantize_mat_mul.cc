#include "opweave/ops/quantization/dynamic_quantize_mat_mul.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kDynamicQuantizeMatMulOperands = {
    DynamicQuantizeMatMulOp::kA, IntegerOperands::kAbsent, DynamicQuantizeMatMulOp::kB,
    DynamicQuantizeMatMulOp::kBZeroPoint};

}  // namespace

struct DynamicQuantizeMatMulOp::State {
  routines::IntegerFilters filters;
};

void DynamicQuantizeMatMulOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                    OutputFacts& outputs) {
  const FixedShape shape = InferIntegerProduct(inputs, kDynamicQuantizeMatMulOperands);
  RequireLists(inputs, {kBScale, kBias}, ColumnsOf(inputs, kDynamicQuantizeMatMulOperands));
  outputs.Set(kY, kFloat32, shape.view());
}

std::shared_ptr<const DynamicQuantizeMatMulOp::State> DynamicQuantizeMatMulOp::Prepare(
    InstructionSet instruction_set, const Attributes& /*attributes*/, const Inputs& constants) {
  return StateOf<State>(PackIntegerFactor(constants, kDynamicQuantizeMatMulOperands, instruction_set));
}

void DynamicQuantizeMatMulOp::Run(const Context& context, const State* state,
                                  const Attributes& /*attributes*/, const Inputs& inputs, Outputs& outputs) {
  routines::DynamicScale found(context, inputs[kA]);
  Tensor codes = context.NewTensor(kUint8, inputs[kA].shape());
  routines::Quantize(context, inputs[kA], found.AsScales(), codes.view());
  MultiplyIntegers(
      context, FiltersIn(state), inputs, kDynamicQuantizeMatMulOperands, codes.view(), found.AsScales().zeros,
      {.of_weights = inputs[kBScale], .of_input = found.scale, .bias = inputs[kBias]}, outputs.Make(kY));
  codes.Release();
}

}  // namespace opweave::ops
