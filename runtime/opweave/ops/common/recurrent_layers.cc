#include "opweave/ops/common/recurrent_layers.h"

#include <strings.h>

#include "opweave/ops/common/shapes.h"
#include "opweave/routines/recurrence/driver.h"

namespace opweave::ops {
namespace {

using microkernels::Activation;
using microkernels::Cell;

enum RecurrentInput : uint8_t {
  kSteps,
  kInputWeights,
  kStateWeights,
  kBiases,
  kLengths,
  kFirstH,
  kFirstC,
  kPeepholes
};
enum RecurrentOutput : uint8_t { kAllH, kLastH, kLastC };

TensorView InputIfAny(const Inputs& inputs, size_t input) {
  return input < inputs.size() ? inputs[input] : TensorView();
}

/// Returns the number of hidden units.
int64_t CheckRecurrentWeights(const RecurrentSettings& settings, const Inputs& inputs) {
  constexpr int64_t kMostUnits = int64_t{1} << 30;
  ExpectShape(inputs, kStateWeights, "directions, gates * hidden, hidden",
              {settings.directions(), kUnknown, kUnknown});
  const int64_t hidden = settings.hidden_size != 0 ? settings.hidden_size : inputs[kStateWeights].dims[2];
  if (settings.hidden_size < 0 || hidden > kMostUnits)
    Fail("hidden_size must be from 1 to ", kMostUnits, ", but is ", hidden);
  const auto times = [hidden](int64_t factor) { return IsKnown(hidden) ? factor * hidden : kUnknown; };
  const int64_t gates = settings.cell.gates();
  ExpectShape(inputs, kStateWeights, "directions, gates * hidden, hidden",
              {settings.directions(), times(gates), hidden});
  ExpectShape(inputs, kInputWeights, "directions, gates * hidden, inputs",
              {settings.directions(), times(gates), kUnknown});
  ExpectShape(inputs, kBiases, "directions, 2 * gates * hidden", {settings.directions(), times(2 * gates)});
  ExpectShape(inputs, kPeepholes, "directions, 3 * hidden", {settings.directions(), times(3)});
  return hidden;
}

/// The settings of both directions. Their weights are left null.
std::array<routines::RecurrentDirection, 2> DirectionsOf(const RecurrentSettings& settings) {
  using enum Activation::Kind;
  const bool is_simple = settings.cell.cell == Cell::kSimple;
  const size_t each = is_simple ? 1 : settings.cell.gates() - 1;
  const size_t needed = each * settings.directions();
  const size_t given = settings.activations.size();
  // ONNX's default for RNN lists two, whatever the direction.
  if (given != 0 && given != needed && !(is_simple && given == 2))
    Fail("activations must have ", each, " for each direction, ", needed, " in all, but has ", given);
  std::span<const float> alphas = settings.alphas;
  std::span<const float> betas = settings.betas;
  microkernels::CellSettings cell = settings.cell;
  cell.activations = {{{is_simple ? kTanh : kSigmoid}, {kTanh}, {kTanh}}};
  std::array<routines::RecurrentDirection, 2> directions = {
      {{nullptr, cell, settings.direction == RecurrentSettings::Direction::kReverse}, {nullptr, cell, true}}};
  for (size_t index = 0; index < given; ++index)
    directions[index / each].settings.activations[index % each] =
        ReadGateActivation(settings.activations[index], alphas, betas);
  return directions;
}

void CheckSequenceLengths(const TensorView& lengths, int64_t steps) {
  const int64_t stride = Window(lengths).stride(0);
  for (int64_t sequence = 0; sequence < lengths.dims[0]; ++sequence) {
    const int32_t length = lengths.as<int32_t>()[sequence * stride];
    if (length < 0 || length > steps)
      Fail("sequence_lens has ", length, " for sequence ", sequence, ", but x has ", steps, " steps");
  }
}

}  // namespace

Activation ReadGateActivation(std::string_view name, std::span<const float>& alphas,
                              std::span<const float>& betas) {
  using enum Activation::Kind;
  struct Named {
    const char* name;
    size_t parameters;
    Activation activation;
  };
  static constexpr Named kActivations[] = {{"Sigmoid", 0, {kSigmoid}},
                                           {"Tanh", 0, {kTanh}},
                                           {"Relu", 0, {kClamp, 0}},
                                           {"Affine", 2, {kAffine, 1, 0}},
                                           {"LeakyRelu", 1, {kLeakyRelu, 0.01F}},
                                           {"ThresholdedRelu", 1, {kThresholdedRelu, 1}},
                                           {"ScaledTanh", 2, {kScaledTanh, 1, 1}},
                                           {"HardSigmoid", 2, {kHardSigmoid, 0.2F, 0.5F}},
                                           {"Elu", 1, {kElu, 1}},
                                           {"Softsign", 0, {kSoftsign}},
                                           {"Softplus", 0, {kSoftplus}}};
  const Named* found = std::ranges::find_if(
      kActivations, [&](const Named& item) { return strcasecmp(item.name, std::string(name).c_str()) == 0; });
  if (found == std::end(kActivations))
    Fail("unknown activation '", name, "'; the choices are ",
         Join(std::span(kActivations), [](const Named& item) { return item.name; }));
  Activation activation = found->activation;
  if (found->parameters > 0 && !alphas.empty())
    activation.alpha = std::exchange(alphas, alphas.subspan(1))[0];
  if (found->parameters > 1 && !betas.empty()) activation.beta = std::exchange(betas, betas.subspan(1))[0];
  return activation;
}

PackedDirections PackDirections(const RecurrentSettings& settings, const Inputs& inputs,
                                InstructionSet instruction_set) {
  try {
    if (CheckRecurrentWeights(settings, inputs) == 0) return {};
  } catch (const Error&) {
    return {};  // Infer reports it.
  }
  PackedDirections packed;
  for (int64_t direction = 0; direction < settings.directions(); ++direction) {
    packed.emplace_back(routines::RecurrentTensors{inputs[kInputWeights], inputs[kStateWeights],
                                                   inputs[kBiases], InputIfAny(inputs, kPeepholes)},
                        direction, instruction_set);
  }
  return packed;
}

void InferRecurrent(const RecurrentSettings& settings, const Inputs& inputs, OutputFacts& outputs) {
  DirectionsOf(settings);
  if (!(settings.cell.clip > 0)) Fail("clip must be above 0, but is ", settings.cell.clip);
  const int64_t hidden = CheckRecurrentWeights(settings, inputs);
  const bool is_batch_first = settings.is_batch_first;
  ExpectShape(inputs, kSteps, is_batch_first ? "batch, steps, inputs" : "steps, batch, inputs",
              {kUnknown, kUnknown, inputs[kInputWeights].dims[2]});
  const TensorView& x = inputs[kSteps];
  const int64_t steps = x.dims[is_batch_first ? 1 : 0];
  const int64_t batch = x.dims[is_batch_first ? 0 : 1];
  const int64_t directions = settings.directions();
  const std::array state =
      is_batch_first ? std::array{batch, directions, hidden} : std::array{directions, batch, hidden};
  ExpectShape(inputs, kLengths, "batch", {batch});
  for (const size_t input : {kFirstH, kFirstC})
    ExpectShape(inputs, input, is_batch_first ? "batch, directions, hidden" : "directions, batch, hidden",
                {state[0], state[1], hidden});
  outputs.Set(kAllH, x.element_type,
              is_batch_first ? std::array{batch, steps, directions, hidden}
                             : std::array{steps, directions, batch, hidden});
  outputs.Set(kLastH, x.element_type, state);
  if (settings.cell.cell == Cell::kLstm) outputs.Set(kLastC, x.element_type, state);
}

void ComputeRecurrent(const Context& context, const RecurrentSettings& settings,
                      const PackedDirections* prepacked, const Inputs& inputs, Outputs& outputs) {
  const auto with_batch_late = [&](const TensorView& view) {
    Window window(view);
    for (size_t axis = 0; settings.is_batch_first && axis + 2 < view.rank; ++axis)
      window.Swap(axis, axis + 1);
    return window;
  };
  const auto made = [&](size_t output) {
    const bool exists = output != kLastC || settings.cell.cell == Cell::kLstm;
    return with_batch_late(exists && outputs.Wants(output) ? outputs.Make(output) : TensorView());
  };
  const Window x = with_batch_late(inputs[kSteps]);
  if (inputs.Has(kLengths)) CheckSequenceLengths(inputs[kLengths], x.shape()[0]);
  const PackedDirections packed =
      prepacked != nullptr ? PackedDirections() : PackDirections(settings, inputs, context.instruction_set());
  const PackedDirections& weights = prepacked != nullptr ? *prepacked : packed;
  const std::array results = {made(kAllH), made(kLastH), made(kLastC)};
  if (weights.empty() || x.shape()[1] == 0) return;
  std::array directions = DirectionsOf(settings);
  for (size_t index = 0; index < weights.size(); ++index) directions[index].weights = &weights[index];
  routines::RunRecurrentLayer(context, {.directions = std::span(directions).first(weights.size()),
                                        .x = x.view(),
                                        .lengths = inputs[kLengths],
                                        .first_h = with_batch_late(inputs[kFirstH]).view(),
                                        .first_c = with_batch_late(InputIfAny(inputs, kFirstC)).view(),
                                        .y = results[kAllH].view(),
                                        .last_h = results[kLastH].view(),
                                        .last_c = results[kLastC].view()});
}

}  // namespace opweave::ops
