#include "opweave/ops/copy/split_1.h"

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/copy/split.h"

namespace opweave::ops {
namespace {

/// Calls action(attributes, inputs) with the arguments of the latest Split.
template <class Action>
void AsLaterSplit(const Split1Op::Attributes& attributes, const Inputs& inputs, const Action& action) {
  const bool is_given = inputs.Has(Split1Op::kLengths);
  const bool is_known = inputs.CanRead(Split1Op::kLengths);
  Shape lengths(attributes.split.begin(), attributes.split.end());
  if (is_given && is_known) lengths = NumbersOf<int64_t>(inputs[Split1Op::kLengths]);
  const int64_t count = is_known ? std::ssize(lengths) : kUnknown;
  const TensorView views[] = {
      inputs[Split1Op::kInput],
      {is_known ? lengths.data() : nullptr, &count, nullptr, 1, kInt64, Device::kCpu}};
  action(SplitOp::Attributes{.axis = attributes.axis, .num_outputs = 0}, Inputs(inputs.row(), views));
}

}  // namespace

void Split1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  AsLaterSplit(attributes, inputs, [&](const auto&... arguments) { SplitOp::Infer(arguments..., outputs); });
}

void Split1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  AsLaterSplit(attributes, inputs,
               [&](const auto&... arguments) { SplitOp::Run(context, arguments..., outputs); });
}

}  // namespace opweave::ops
