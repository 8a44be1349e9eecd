#include "opweave/model/program.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/memory/allocation.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/memory/pages.h"
#include "opweave/model/frame.h"
#include "opweave/model/modifier/graph_modifier.h"
#include "opweave/model/views.h"

namespace opweave::runtime {
namespace {

/// `constants` has an entry for each of the node's inputs, and then for each capture of each subgraph.
Bodies PrepareBodies(const Node& node, std::vector<Schedule> schedules, Program::Values constants,
                     Preparation& preparation) {
  Bodies bodies;
  size_t first_capture = node.inputs.size();
  for (const auto& subgraph : SubgraphsOf(node)) {
    Schedule& schedule = schedules[bodies.size()];
    const Program::Values captured = constants.subspan(first_capture, schedule.captures.size());
    WithPlace(subgraph.first, [&] {
      bodies[subgraph.first] = {
          std::make_shared<Program>(*subgraph.second, std::move(preparation.weights[subgraph.second]),
                                    std::move(schedule), captured, preparation),
          first_capture};
    });
    first_capture += captured.size();
  }
  return bodies;
}

size_t BytesOf(const Value& value) { return value.is_tensor() ? value.tensor().size_bytes() : 0; }

size_t BytesOf(Program::Values constants) {
  size_t bytes = 0;
  for (const Value* constant : constants) bytes += constant != nullptr ? BytesOf(*constant) : 0;
  return bytes;
}

}  // namespace

int64_t Preparation::OpsetOf(const Node& node) const {
  if (node.opset != 0) return node.opset;
  const auto opset = opsets.find(CanonicalDomain(node.domain));
  if (opset == opsets.end()) Fail("the model imports no opset for domain ", DomainText(node.domain));
  return opset->second;
}

Program::Program(const Graph& graph, Initializers initializers, Schedule schedule, Values captured,
                 Preparation& preparation)
    : graph_(&graph),
      is_subgraph_(schedule.is_subgraph),
      constants_(schedule.slots.size()),
      is_read_(constants_.size()),
      list_{constants_.size(), {}} {
  std::vector<const Value*> known(constants_.size());
  for (auto& [name, tensor] : initializers) {
    const size_t slot = schedule.slots.at(name);
    known[slot] = &(constants_[slot] = std::move(tensor));
  }
  for (const ValueInfo& input : graph.inputs)
    known[input_slots_.emplace_back(schedule.slots.at(input.name))] = nullptr;
  for (size_t index = 0; index < captured.size(); ++index)
    known[capture_slots_.emplace_back(schedule.slots.at(schedule.captures[index].name))] = captured[index];
  for (const ValueInfo& output : graph.outputs) list_.output_slots.push_back(schedule.slots.at(output.name));
  MarkRead(input_slots_);
  const std::vector<Strides> strides = FindAllowedStrides(graph, schedule, preparation);
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    Interruption::Check();
    Schedule::Step& step = schedule.steps[index];
    const std::vector<size_t> done_with = step.released;
    WithPlace(NodeText(graph.nodes[step.node]),
              [&] { Add(std::move(step), strides[index], known, preparation); });
    for (const size_t slot : done_with) DropIfUnread(slot, preparation);
  }

  DropDeadNodes(list_);
  is_read_.assign(is_read_.size(), false);
  MarkRead(input_slots_);
  MarkRead(list_.output_slots);
  for (const Instruction& instruction : list_.instructions) MarkRead(instruction.inputs);
  for (size_t slot = 0; slot < constants_.size(); ++slot) DropIfUnread(slot, preparation);
  // Packing has read all of a tied embedding, of which a lookup needs only a few rows.
  for (const Value& constant : constants_) {
    if (BytesOf(constant) >= kLargeBlockBytes && constant.tensor().is_dense())
      DiscardFilePages({constant.tensor().view().bytes(), BytesOf(constant)});
  }
  MarkShapeArithmetic(list_, {known.begin(), known.end()});
  CopyLongLivedParts(list_);
  FindReshapeSources();
  if (preparation.fuse) {
    GroupElementwiseNodes(list_);
    MarkRowPasses(list_, {known.begin(), known.end()});
  }
  PlanReleases(list_);
}

Program::~Program() = default;

Spares<Frame>::Lease Program::LeaseFrame(Values captured) const {
  Spares<Frame>::Lease frame = frames_.Take(*this);
  frame->Reset(captured);
  return frame;
}

void Program::Add(Schedule::Step step, Strides strides, std::vector<const Value*>& known,
                  Preparation& preparation) {
  const Node& node = graph_->nodes[step.node];
  const int64_t opset = preparation.OpsetOf(node);
  std::vector<const Value*> constants;
  constants.reserve(step.inputs.size());
  for (const size_t slot : step.inputs)
    constants.push_back(slot == Schedule::kAbsent ? nullptr : known[slot]);

  // Attention looks at each node of a modifier, and fuses them itself.
  const bool fuse = std::exchange(preparation.fuse, preparation.fuse && IsControlFlow(node));
  const Bodies bodies = PrepareBodies(node, std::move(step.subgraphs), constants, preparation);
  preparation.fuse = fuse;
  for (const auto& [name, body] : bodies) {
    preparation.subgraphs.push_back(body.program);
    for (size_t capture = 0; capture < body.program->capture_count(); ++capture) {
      if (!body.program->ReadsCapture(capture)) step.inputs[body.first_capture + capture] = Schedule::kAbsent;
    }
  }

  constants.resize(node.inputs.size());
  if (!preparation.allowance.HasRoomFor(BytesOf(constants))) std::ranges::fill(constants, nullptr);
  Instruction instruction{.node = &node,
                          .number = step.node,
                          .run = IsControlFlow(node) ? PrepareControlFlow(node, opset, bodies)
                                                     : preparation.nodes.Prepare(node, opset, constants,
                                                                                 DisposableConstants(step)),
                          .inputs = std::move(step.inputs),
                          .outputs = std::move(step.outputs),
                          .strides = strides};
  if (const auto* spec = instruction.run.target<SpecNode>(); spec != nullptr && !bodies.empty()) {
    instruction.run = WithModifiers(*spec, node.inputs.size(), bodies, preparation.nodes.context());
  } else if (!IsControlFlow(node)) {
    instruction.spec = spec;
    instruction.inputs.resize(node.inputs.size());
    if (spec != nullptr && TryFold(instruction, constants, known, preparation.allowance)) return;
    for (const size_t input : spec != nullptr ? spec->prepacked_inputs() : List<size_t>()) {
      if (input < instruction.inputs.size()) instruction.inputs[input] = Schedule::kAbsent;
    }
    if (spec != nullptr && !is_subgraph_) PrepackDefaults(instruction, constants, preparation);
  }
  MarkRead(instruction.inputs);
  list_.instructions.push_back(std::move(instruction));
}

uint32_t Program::DisposableConstants(const Schedule::Step& step) const {
  uint32_t bits = DisposableInputs(step.inputs, step.released);
  for (size_t input = 0; input < std::min(step.inputs.size(), kMaxOperands); ++input) {
    const size_t slot = step.inputs[input];
    if (slot == Schedule::kAbsent || is_read_[slot] || !constants_[slot].is_tensor() ||
        !constants_[slot].tensor().is_sole_owner() || std::ranges::count(step.inputs, slot) > 1)
      bits &= ~(1U << input);
  }
  return bits;
}

void Program::PrepackDefaults(Instruction& instruction, std::vector<const Value*> constants,
                              Preparation& preparation) const {
  if (instruction.routine() == nullptr) return;
  for (const size_t input : instruction.routine()->prepacked_inputs) {
    const size_t slot = input < constants.size() ? instruction.inputs[input] : Schedule::kAbsent;
    if (slot == Schedule::kAbsent || constants[input] != nullptr || !constants_[slot].is_tensor()) continue;
    constants[input] = &constants_[slot];
    instruction.defaulted.push_back(slot);
  }
  if (!preparation.allowance.HasRoomFor(BytesOf(constants))) instruction.defaulted.clear();
  if (instruction.defaulted.empty()) return;
  const Node& node = *instruction.node;
  instruction.with_defaults = std::make_shared<SpecNode>(
      *preparation.nodes.Prepare(node, preparation.OpsetOf(node), constants).target<SpecNode>());
}

void Program::FindReshapeSources() {
  reshaped_from_.assign(constants_.size(), Schedule::kAbsent);
  for (const Instruction& instruction : list_.instructions) {
    if (instruction.routine() != nullptr && instruction.routine()->reshapes && !instruction.inputs.empty() &&
        instruction.outputs[0] != Schedule::kAbsent)
      reshaped_from_[instruction.outputs[0]] = instruction.inputs[0];
  }
}

bool Program::TryFold(const Instruction& instruction, Values constants, std::vector<const Value*>& known,
                      LoadAllowance& allowance) {
  const SpecNode& node = *instruction.spec;
  constexpr size_t kSmallBytes = size_t{1} << 20;
  for (size_t input = 0; input < constants.size(); ++input) {
    if (constants[input] == nullptr && instruction.inputs[input] != Schedule::kAbsent) return false;
  }
  // A subgraph may never run, so only what costs nothing is worked out for it.
  if ((is_subgraph_ && !constants.empty()) ||
      (node.row().routine != nullptr && node.row().routine->is_random))
    return false;
  std::vector<Value> results(instruction.outputs.size());
  // What is far larger than its inputs is better made again than kept.
  const size_t most_bytes = constants.empty() ? SIZE_MAX / 2 : 2 * BytesOf(constants) + kSmallBytes;
  MemoryBudget::SettleText();
  try {
    const MemoryBudget::Narrowed with_room_for_scratch(2 * most_bytes);
    // A transposed weight is packed from where it lies.
    const bool stays_strided = instruction.strides == Strides::kMatrices &&
                               instruction.routine() != nullptr && instruction.routine()->permutes;
    const auto run = [&] {
      node.Run(constants, node.attributes().values(), results,
               {.strides = stays_strided ? instruction.strides : Strides::kDense});
      return true;
    };
    const bool is_done = constants.empty() ? run() : allowance.TryInTime(run);
    if (!is_done) results.clear();
    MemoryBudget::SettleText();
    if (!is_done) return false;
  } catch (const Error&) {
    results.clear();
    MemoryBudget::SettleText();
    // The mistake is reported if and when the node runs, like any other in a node's values.
    if (constants.empty()) throw;
    return false;
  }
  size_t output_bytes = 0;
  for (const Value& result : results) output_bytes += BytesOf(result);
  if (output_bytes > most_bytes) return false;
  for (size_t output = 0; output < instruction.outputs.size(); ++output) {
    const size_t slot = instruction.outputs[output];
    if (slot != Schedule::kAbsent) known[slot] = &(constants_[slot] = std::move(results[output]));
  }
  return true;
}

void Program::MarkRead(const std::vector<size_t>& slots) {
  for (const size_t slot : slots) {
    if (slot != Schedule::kAbsent) is_read_[slot] = true;
  }
}

void Program::DropIfUnread(size_t slot, Preparation& preparation) {
  if (is_read_[slot]) return;
  preparation.nodes.prepared_states().Forget(constants_[slot]);
  constants_[slot] = {};
}

}  // namespace opweave::runtime
