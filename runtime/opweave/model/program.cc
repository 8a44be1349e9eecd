#include "opweave/model/program.h"

#include <chrono>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/model/modifier/graph_modifier.h"

namespace opweave::runtime {
namespace {

using Reasons = std::map<std::pair<std::string, std::string>, std::string>;

/// Notes one reason for each operator that is missing.
void FindMissingKernels(const Graph& graph, const Preparation& preparation, Reasons& reasons) {
  for (const Node& node : graph.nodes) {
    for (const auto& [name, subgraph] : SubgraphsOf(node))
      FindMissingKernels(*subgraph, preparation, reasons);
    if (reasons.contains({node.domain, node.op_type})) continue;
    try {
      const int64_t opset = preparation.OpsetOf(node);
      if (!IsControlFlow(node)) KernelDispatchTable().Require(node, opset);
    } catch (const Error& error) {
      reasons[{node.domain, node.op_type}] = NodeText(node) + ": " + error.what();
    }
  }
}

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
          std::make_shared<Program>(*subgraph.second, std::move(schedule), captured, preparation),
          first_capture};
    });
    first_capture += captured.size();
  }
  return bodies;
}

size_t BytesOf(const Value& value) { return value.is_tensor() ? value.tensor().size_bytes() : 0; }

NodeTime TimeOf(const Node* node, std::chrono::steady_clock::time_point start,
                const std::vector<Value>& results) {
  NodeTime time{node,
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                {},
                LastAttentionPath()};
  for (const Value& result : results) {
    if (result.is_tensor()) time.output_shapes.push_back(result.tensor().shape());
  }
  return time;
}

}  // namespace

int64_t Preparation::OpsetOf(const Node& node) const {
  if (node.opset != 0) return node.opset;
  const auto opset = opsets.find(CanonicalDomain(node.domain));
  if (opset == opsets.end())
    Fail("the model imports no opset for domain ", node.domain.empty() ? "ai.onnx" : node.domain);
  return opset->second;
}

void RequireKernels(const Graph& graph, const Preparation& preparation) {
  Reasons reasons;
  FindMissingKernels(graph, preparation, reasons);
  if (reasons.empty()) return;
  if (reasons.size() == 1) Fail(reasons.begin()->second);
  std::string details;
  for (const auto& [name, reason] : reasons) details += "\n  " + reason;
  Fail("cannot run ", reasons.size(),
       " of the model's operators: ", Join(reasons, [](const auto& reason) { return reason.first.second; }),
       details);
}

Program::Program(const Graph& graph, Schedule schedule, Values captured, Preparation& preparation)
    : graph_(&graph), is_subgraph_(schedule.is_subgraph), constants_(schedule.slots.size()) {
  std::vector<const Value*> known(constants_.size());
  for (const auto& [name, tensor] : graph.initializers) {
    const size_t slot = schedule.slots.at(name);
    known[slot] = &(constants_[slot] = tensor);
  }
  for (const ValueInfo& input : graph.inputs)
    known[input_slots_.emplace_back(schedule.slots.at(input.name))] = nullptr;
  for (size_t index = 0; index < captured.size(); ++index)
    known[capture_slots_.emplace_back(schedule.slots.at(schedule.captures[index].name))] = captured[index];
  for (const ValueInfo& output : graph.outputs) output_slots_.push_back(schedule.slots.at(output.name));
  for (Schedule::Step& step : schedule.steps) {
    const Node& node = graph.nodes[step.node];
    WithPlace(NodeText(node), [&] { Add(std::move(step), known, preparation); });
  }
  DropUnreadConstants();
}

void Program::Add(Schedule::Step step, std::vector<const Value*>& known, Preparation& preparation) {
  const Node& node = graph_->nodes[step.node];
  const int64_t opset = preparation.OpsetOf(node);
  std::vector<const Value*> constants;
  constants.reserve(step.inputs.size());
  for (const size_t slot : step.inputs)
    constants.push_back(slot == Schedule::kAbsent ? nullptr : known[slot]);

  const Bodies bodies = PrepareBodies(node, std::move(step.subgraphs), constants, preparation);
  constants.resize(node.inputs.size());
  ValueFunction run = IsControlFlow(node) ? PrepareControlFlow(node, opset, bodies)
                                          : preparation.nodes.Prepare(node, opset, constants);
  if (const auto* spec = run.target<SpecNode>(); spec != nullptr && !bodies.empty()) {
    run = WithModifiers(*spec, node.inputs.size(), bodies, preparation.nodes.context());
  } else if (!IsControlFlow(node)) {
    step.inputs.resize(node.inputs.size());
    if (spec != nullptr && TryFold(*spec, step, constants, known)) return;
    if (spec != nullptr && spec->packed_input() < step.inputs.size())
      step.inputs[spec->packed_input()] = Schedule::kAbsent;
  }
  instructions_.push_back(
      {&node, std::move(run), std::move(step.inputs), std::move(step.outputs), std::move(step.released)});
}

bool Program::TryFold(const SpecNode& node, const Schedule::Step& step, Values constants,
                      std::vector<const Value*>& known) {
  constexpr size_t kSmallBytes = size_t{1} << 20;
  size_t input_bytes = 0;
  for (size_t input = 0; input < constants.size(); ++input) {
    if (constants[input] == nullptr && step.inputs[input] != Schedule::kAbsent) return false;
    if (constants[input] != nullptr) input_bytes += BytesOf(*constants[input]);
  }
  // A subgraph may never run, so only what costs nothing is worked out for it.
  if ((is_subgraph_ && !constants.empty()) ||
      (node.row().routine != nullptr && node.row().routine->is_random))
    return false;
  std::vector<Value> results(step.outputs.size());
  try {
    node(constants, results);
  } catch (const Error&) {
    // The mistake is reported if and when the node runs, like any other in a node's values.
    if (constants.empty()) throw;
    return false;
  }
  size_t output_bytes = 0;
  for (const Value& result : results) output_bytes += BytesOf(result);
  // What is far larger than its inputs is better made again than kept.
  if (!constants.empty() && output_bytes > 2 * input_bytes + kSmallBytes) return false;
  for (size_t output = 0; output < step.outputs.size(); ++output) {
    const size_t slot = step.outputs[output];
    if (slot != Schedule::kAbsent) known[slot] = &(constants_[slot] = std::move(results[output]));
  }
  return true;
}

void Program::DropUnreadConstants() {
  std::vector<bool> is_read(constants_.size());
  const auto mark = [&is_read](const std::vector<size_t>& slots) {
    for (const size_t slot : slots) {
      if (slot != Schedule::kAbsent) is_read[slot] = true;
    }
  };
  mark(input_slots_);
  mark(output_slots_);
  for (const Instruction& instruction : instructions_) mark(instruction.inputs);
  for (size_t slot = 0; slot < constants_.size(); ++slot) {
    if (!is_read[slot]) constants_[slot] = {};
  }
}

Program::Frame::Frame(const Program& program, Values captured)
    : program_(program), values_(program.constants_.size()), computed_(values_.size()) {
  for (size_t slot = 0; slot < values_.size(); ++slot) values_[slot] = &program.constants_[slot];
  for (const size_t slot : program.input_slots_) {
    if (values_[slot]->is_nothing()) values_[slot] = nullptr;
  }
  for (size_t index = 0; index < captured.size(); ++index)
    values_[program.capture_slots_[index]] = captured[index];
}

void Program::Frame::Run(std::vector<NodeTime>* profile) {
  for (const Instruction& instruction : program_.instructions_) {
    const auto start =
        profile != nullptr ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
    if (profile != nullptr) LastAttentionPath().clear();
    arguments_.clear();
    for (const size_t slot : instruction.inputs)
      arguments_.push_back(slot == Schedule::kAbsent ? nullptr : values_[slot]);
    results_.resize(instruction.outputs.size());
    try {
      instruction.run(arguments_, results_);
    } catch (const Error& error) {
      Fail(NodeText(*instruction.node), ": ", error.what());
    }
    if (profile != nullptr) profile->push_back(TimeOf(instruction.node, start, results_));
    for (size_t output = 0; output < instruction.outputs.size(); ++output) {
      const size_t slot = instruction.outputs[output];
      if (slot != Schedule::kAbsent) values_[slot] = &(computed_[slot] = std::move(results_[output]));
    }
    results_.clear();
    for (const size_t slot : instruction.released) computed_[slot] = {};
  }
}

}  // namespace opweave::runtime
