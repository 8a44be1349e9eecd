#include "opweave/ops/recurrent/gru.h"

#include "opweave/ops/common/recurrent_layers.h"

namespace opweave::ops {
namespace {

RecurrentSettings SettingsOf(const GruOp::Attributes& attributes) {
  return {attributes,
          attributes.linear_before_reset ? microkernels::Cell::kGru : microkernels::Cell::kResetGru};
}

}  // namespace

struct GruOp::State {
  PackedDirections weights;
};

void GruOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  InferRecurrent(SettingsOf(attributes), inputs, outputs);
}

std::shared_ptr<const GruOp::State> GruOp::Prepare(InstructionSet instruction_set,
                                                   const Attributes& attributes, const Inputs& constants) {
  return PrepareRecurrent<State>(instruction_set, SettingsOf(attributes), constants);
}

void GruOp::Run(const Context& context, const State* state, const Attributes& attributes,
                const Inputs& inputs, Outputs& outputs) {
  ComputeRecurrent(context, SettingsOf(attributes), state != nullptr ? &state->weights : nullptr, inputs,
                   outputs);
}

}  // namespace opweave::ops
