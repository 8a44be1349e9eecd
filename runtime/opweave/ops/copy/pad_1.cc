#include "opweave/ops/copy/pad_1.h"

#include "opweave/ops/copy/pad.h"

namespace opweave::ops {
namespace {

/// Calls action(attributes, inputs) with the arguments of the latest Pad.
template <class Action>
void AsLaterPad(const Pad1Op::Attributes& attributes, const Inputs& inputs, const Action& action) {
  using Mode = Pad1Op::Attributes::Mode;
  PadOp::Attributes later{PadOp::Attributes::Mode::kConstant};
  if (attributes.mode == Mode::kReflect) later.mode = PadOp::Attributes::Mode::kReflect;
  if (attributes.mode == Mode::kEdge) later.mode = PadOp::Attributes::Mode::kEdge;
  const TensorView views[] = {inputs[Pad1Op::kData], inputs[Pad1Op::kPaddings], inputs[Pad1Op::kValue], {}};
  action(later, Inputs(inputs.row(), views));
}

}  // namespace

void Pad1Op::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  AsLaterPad(attributes, inputs, [&](const auto&... arguments) { PadOp::Infer(arguments..., outputs); });
}

void Pad1Op::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                 Outputs& outputs) {
  AsLaterPad(attributes, inputs,
             [&](const auto&... arguments) { PadOp::Run(context, arguments..., outputs); });
}

}  // namespace opweave::ops
