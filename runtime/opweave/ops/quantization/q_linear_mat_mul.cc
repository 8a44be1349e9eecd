#include "opweave/ops/quantization/q_linear_mat_mul.h"

#include <algorithm>
#include <cmath>

#include "opweave/base/narrow_types.h"
#include "opweave/ops/common/integer_products.h"
#include "opweave/ops/common/numbers.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {
namespace {

constexpr IntegerOperands kQLinearMatMulOperands = {QLinearMatMulOp::kA, QLinearMatMulOp::kAZeroPoint,
                                                    QLinearMatMulOp::kB, QLinearMatMulOp::kBZeroPoint};

/// A factor less its zero points, of which zero_of(at) chooses one.
template <class ZeroOf>
Tensor CentredFactor(const Context& context, const TensorView& codes, const TensorView& zeros,
                     const ZeroOf& zero_of) {
  const auto& values = ValuesOfBytes(codes.element_type);
  Tensor centred = context.NewTensor(kFloat32, codes.shape());
  for (int64_t at = 0; float& value : centred.mutable_values<float>()) {
    value = values[codes.as<uint8_t>()[at]] - values[zeros.as<uint8_t>()[zero_of(at) % zeros.size()]];
    ++at;
  }
  return centred;
}

/// For any mixture of float8 and integers.
void MultiplyInFloat32(const Context& context, const Inputs& inputs, const TensorView& y) {
  using Op = QLinearMatMulOp;
  if (y.size() == 0) return;
  const int64_t depth = inputs[Op::kA].shape().back();
  const int64_t columns = ColumnsOf(inputs, kQLinearMatMulOperands);
  const Tensor a =
      CentredFactor(context, inputs[Op::kA], inputs[Op::kAZeroPoint], [=](int64_t at) { return at / depth; });
  const Tensor b = CentredFactor(context, inputs[Op::kB], inputs[Op::kBZeroPoint],
                                 [=](int64_t at) { return at / (depth * columns) * columns + at % columns; });
  const Tensor totals = context.NewTensor(kFloat32, y.shape());
  routines::MatrixProduct product(a.view(), b.view(), totals.view());
  product.is_output = false;
  routines::RunGemm(context, product, nullptr);
  const std::vector<float> b_scales = NumbersOf<float>(inputs[Op::kBScale]);
  const float scale = ScaleAt(inputs, Op::kAScale) / ScaleAt(inputs, Op::kYScale);
  const float zero = ValuesOfBytes(y.element_type)[*inputs[Op::kYZeroPoint].as<uint8_t>()];
  for (int64_t at = 0; at < y.size(); ++at) {
    const float value = totals.view().as<float>()[at] * (scale * b_scales[at % b_scales.size()]);
    const float whole = std::nearbyint(value) + zero;
    y.as<uint8_t>()[at] = IsNarrowType(y.element_type) ? EncodeNarrowFloat(y.element_type, value + zero)
                          : y.element_type == kInt8    ? static_cast<uint8_t>(scalar::Cast<int8_t>(whole))
                                                       : scalar::Cast<uint8_t>(whole);
  }
}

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
  if (IsNarrowType(constants[kB].element_type)) return nullptr;
  return StateOf<State>(PackIntegerFactor(constants, kQLinearMatMulOperands, instruction_set));
}

void QLinearMatMulOp::Run(const Context& context, const State* state, const Attributes& /*attributes*/,
                          const Inputs& inputs, Outputs& outputs) {
  if (std::ranges::any_of(inputs.views(), IsNarrowType, &TensorView::element_type)) {
    if (state != nullptr) Fail("float8 cannot be mixed with a constant b of integers");
    return MultiplyInFloat32(context, inputs, outputs.Make(kY));
  }
  MultiplyIntegers(context, FiltersIn(state), inputs, kQLinearMatMulOperands, inputs[kA], inputs[kAZeroPoint],
                   {.of_weights = inputs[kBScale],
                    .of_input = ScaleAt(inputs, kAScale),
                    .of_output = ScaleAt(inputs, kYScale),
                    .output_zero = routines::ByteAt(inputs[kYZeroPoint])},
                   outputs.Make(kY));
}

}  // namespace opweave::ops
