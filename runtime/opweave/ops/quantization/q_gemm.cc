#include "opweave/ops/quantization/q_gemm.h"

#include "opweave/ops/common/integer_products.h"

namespace opweave::ops {
namespace {

IntegerOperands OperandsOf(const QGemmOp::Attributes& attributes) {
  return {QGemmOp::kA,          QGemmOp::kAZeroPoint, QGemmOp::kB,
          QGemmOp::kBZeroPoint, attributes.trans_a,   attributes.trans_b};
}

}  // namespace

struct QGemmOp::State {
  routines::IntegerFilters filters;
};

void QGemmOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const FixedShape shape = InferIntegerProduct(inputs, OperandsOf(attributes));
  if (inputs[kA].rank != 2 || inputs[kB].rank != 2)
    Fail("a and b must be matrices, but have shapes ", DimsText(inputs[kA].shape()), " and ",
         DimsText(inputs[kB].shape()));
  if (inputs.Has(kYScale) != inputs.Has(kYZeroPoint)) Fail("y_scale and y_zero_point must be given together");
  RequireScalars(inputs, {kAScale, kYScale, kYZeroPoint});
  RequireLists(inputs, {kBScale, kC}, ColumnsOf(inputs, OperandsOf(attributes)));
  outputs.Set(kY, inputs.Has(kYZeroPoint) ? inputs[kYZeroPoint].element_type : kFloat32, shape.view());
}

std::shared_ptr<const QGemmOp::State> QGemmOp::Prepare(InstructionSet instruction_set,
                                                       const Attributes& attributes,
                                                       const Inputs& constants) {
  return StateOf<State>(PackIntegerFactor(constants, OperandsOf(attributes), instruction_set));
}

void QGemmOp::Run(const Context& context, const State* state, const Attributes& attributes,
                  const Inputs& inputs, Outputs& outputs) {
  MultiplyIntegers(context, FiltersIn(state), inputs, OperandsOf(attributes), inputs[kA], inputs[kAZeroPoint],
                   {.of_weights = inputs[kBScale],
                    .of_input = attributes.alpha * ScaleAt(inputs, kAScale),
                    .of_output = inputs.Has(kYScale) ? ScaleAt(inputs, kYScale) : 1,
                    .output_zero = routines::ByteAt(inputs[kYZeroPoint]),
                    .bias = inputs[kC]},
                   outputs.Make(kY));
}

}  // namespace opweave::ops
