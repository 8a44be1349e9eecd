#include "opweave/ops/recurrent/rnn.h"

#include "opweave/ops/common/recurrent_layers.h"

namespace opweave::ops {
namespace {

RecurrentSettings SettingsOf(const RnnOp::Attributes& attributes) {
  return {attributes, microkernels::Cell::kSimple};
}

}  // namespace

struct RnnOp::State {
  PackedDirections weights;
};

void RnnOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferRecurrent(SettingsOf(attributes), inputs, outputs);
}

std::shared_ptr<const RnnOp::State> RnnOp::Prepare(InstructionSet instruction_set,
                                                   const Attributes& attributes, const Inputs& constants) {
  return PrepareRecurrent<State>(instruction_set, SettingsOf(attributes), constants);
}

void RnnOp::Run(const Context& context, const State* state, const Attributes& attributes,
                const Inputs& inputs, Outputs& outputs) {
  ComputeRecurrent(context, SettingsOf(attributes), state != nullptr ? &state->weights : nullptr, inputs,
                   outputs);
}

}  // namespace opweave::ops
