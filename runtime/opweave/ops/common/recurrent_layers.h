// What RNN, GRU and LSTM share. The operands of RNN and GRU are a prefix of LSTM's.
#pragma once

#include <vector>

#include "opweave/op/contract.h"
#include "opweave/routines/recurrence/weights.h"

namespace opweave::ops {

/// The attributes of a recurrent layer, whichever spec they come from.
struct RecurrentSettings {
  /// A spec lists the choices in this order.
  enum class Direction { kForward, kReverse, kBoth };

  template <class Attributes>
  RecurrentSettings(const Attributes& attributes, microkernels::Cell kind, bool couples_gates = false)
      : cell{kind, {}, attributes.clip, couples_gates},
        activations(attributes.activations),
        alphas(attributes.activation_alpha),
        betas(attributes.activation_beta),
        direction(static_cast<Direction>(attributes.direction)),
        hidden_size(attributes.hidden_size),
        is_batch_first(attributes.layout) {}

  int64_t directions() const { return direction == Direction::kBoth ? 2 : 1; }

  microkernels::CellSettings cell;  ///< Without its activations.
  std::span<const std::string_view> activations;
  std::span<const float> alphas;
  std::span<const float> betas;
  Direction direction;
  int64_t hidden_size;
  bool is_batch_first;
};

/// The activation of this name, in any letter case. Its parameters are removed from the front of the lists;
/// once those are empty, it has its defaults.
microkernels::Activation ReadGateActivation(std::string_view name, std::span<const float>& alphas,
                                            std::span<const float>& betas);

/// For each direction. Empty for weights that Infer refuses, or that have no hidden unit.
using PackedDirections = std::vector<routines::RecurrentWeights>;
PackedDirections PackDirections(const RecurrentSettings& settings, const Inputs& inputs,
                                InstructionSet instruction_set);

/// For a State whose only member is its PackedDirections.
template <class State>
std::shared_ptr<const State> PrepareRecurrent(InstructionSet instruction_set,
                                              const RecurrentSettings& settings, const Inputs& constants) {
  PackedDirections packed = PackDirections(settings, constants, instruction_set);
  return packed.empty() ? nullptr : std::make_shared<State>(State{std::move(packed)});
}

void InferRecurrent(const RecurrentSettings& settings, const Inputs& inputs, OutputFacts& outputs);

/// `prepacked` is null, or stands in for the weights.
void ComputeRecurrent(const Context& context, const RecurrentSettings& settings,
                      const PackedDirections* prepacked, const Inputs& inputs, Outputs& outputs);

}  // namespace opweave::ops
