#include "opweave/ops/shape/constant.h"

#include <algorithm>

namespace opweave::ops {
namespace {

size_t OnlyGiven(const Inputs& inputs) {
  const auto views = inputs.views();
  const auto is_given = [](const TensorView& input) { return input.element_type != kUndefinedType; };
  const auto given = std::count_if(views.begin(), views.end(), is_given);
  if (given != 1) Fail("needs exactly one value, but has ", given);
  return std::find_if(views.begin(), views.end(), is_given) - views.begin();
}

}  // namespace

void ConstantOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const size_t given = OnlyGiven(inputs);
  outputs.Set(kOutput, inputs[given].element_type, inputs[given].shape());
}

void ConstantOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                     Outputs& outputs) {
  outputs.Return(kOutput, inputs.ValueOf(OnlyGiven(inputs)));
}

}  // namespace opweave::ops
