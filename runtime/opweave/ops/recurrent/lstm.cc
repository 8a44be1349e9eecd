#include "opweave/ops/recurrent/lstm.h"

#include "opweave/ops/common/recurrent_layers.h"

namespace opweave::ops {
namespace {

RecurrentSettings SettingsOf(const LstmOp::Attributes& attributes) {
  return {attributes, microkernels::Cell::kLstm, attributes.input_forget};
}

}  // namespace

struct LstmOp::State {
  PackedDirections weights;
};

void LstmOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferRecurrent(SettingsOf(attributes), inputs, outputs);
}

std::shared_ptr<const LstmOp::State> LstmOp::Prepare(InstructionSet instruction_set,
                                                     const Attributes& attributes, const Inputs& constants) {
  return PrepareRecurrent<State>(instruction_set, SettingsOf(attributes), constants);
}

void LstmOp::Run(const Context& context, const State* state, const Attributes& attributes,
                 const Inputs& inputs, Outputs& outputs) {
  ComputeRecurrent(context, SettingsOf(attributes), state != nullptr ? &state->weights : nullptr, inputs,
                   outputs);
}

}  // namespace opweave::ops
