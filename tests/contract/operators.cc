// The handwritten operators of tests/specs, for array attributes, prepacking and many operands.
#include <functional>
#include <numeric>

#include "opweave/ops/handwritten/describe.h"
#include "opweave/ops/handwritten/weighted_total.h"

namespace opweave::ops {
namespace {

int64_t SumOf(const TensorView& view) {
  if (view.element_type == kUndefinedType) return 0;
  return std::accumulate(view.as<int64_t>(), view.as<int64_t>() + view.size(), int64_t{0});
}

}  // namespace

void DescribeOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/, OutputFacts& outputs) {
  outputs.Set(kText, kString, {});
}

void DescribeOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& /*inputs*/,
                     Outputs& outputs) {
  const auto list = [](auto items) { return Join(items, std::identity()); };
  const Tensor* table = attributes.table;
  *outputs.Make(kText).as<std::string>() =
      Concat(list(attributes.sizes), "|", attributes.label, "|", list(attributes.pads), "|",
             list(attributes.scales), "|", list(attributes.names), "|", attributes.mode, "|",
             table != nullptr ? ElementTypeName(table->element_type()) + ShapeText(table->shape()) : "none");
}

struct WeightedTotalOp::State {
  int64_t weight;
  int64_t bias;
};

void WeightedTotalOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                            OutputFacts& outputs) {
  outputs.Set(kTotal, kInt64, {});
  outputs.Set(kWasPrepared, kBool, {});
}

std::shared_ptr<const WeightedTotalOp::State> WeightedTotalOp::Prepare(InstructionSet /*instruction_set*/,
                                                                       const Attributes& attributes,
                                                                       const Inputs& constants) {
  const int64_t weight = SumOf(constants[kWeights]);
  return std::make_shared<State>(
      State{weight, SumOf(constants[kBias]) + weight * (attributes.n1 + attributes.n17)});
}

void WeightedTotalOp::Run(const Context& context, const State* state, const Attributes& attributes,
                          const Inputs& inputs, Outputs& outputs) {
  const State used = state != nullptr ? *state : *Prepare(context.instruction_set(), attributes, inputs);
  int64_t total = 0;
  for (size_t input = kX1; input <= kX17; ++input) total += SumOf(inputs[input]);
  *outputs.Make(kTotal).as<int64_t>() = total * used.weight + used.bias;
  *outputs.Make(kWasPrepared).as<bool>() = state != nullptr;
}

}  // namespace opweave::ops
