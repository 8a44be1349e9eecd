#include "opweave/graph/schedule.h"

#include <algorithm>
#include <queue>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

using Step = Schedule::Step;
using Slots = std::unordered_map<std::string, size_t>;
constexpr size_t kAbsent = Schedule::kAbsent;

/// Numbers every value, and returns a step per node in the graph's order.
std::vector<Step> NumberValues(const Graph& graph, Slots& slots, std::vector<Schedule::Capture>& captures) {
  const auto define = [&slots](const std::string& name) { return slots.emplace(name, slots.size()).second; };
  for (const ValueInfo& input : graph.inputs) {
    if (!define(input.name)) Fail("input '", input.name, "' is declared twice");
  }
  for (const auto& [name, tensor] : graph.initializers) define(name);
  std::vector<Step> steps;
  for (const Node& node : graph.nodes) {
    steps.push_back({steps.size(), {}, {}, {}, {}});
    for (const std::string& name : node.outputs) {
      if (!name.empty() && !define(name)) Fail(NodeText(node), ": output '", name, "' is already defined");
      steps.back().outputs.push_back(name.empty() ? kAbsent : slots.at(name));
    }
  }
  const auto slot_of = [&](const std::string& name, const auto& complaint) {
    if (!slots.contains(name) && define(name)) captures.push_back({name, complaint()});
    return slots.at(name);
  };
  for (Step& step : steps) {
    const Node& node = graph.nodes[step.node];
    for (const std::string& name : node.inputs) {
      step.inputs.push_back(name.empty() ? kAbsent : slot_of(name, [&] {
        return NodeText(node) + ": input '" + name + "' is not defined";
      }));
    }
    for (const auto& subgraph : SubgraphsOf(node)) {
      const std::string place = NodeText(node) + ": " + subgraph.first;
      WithPlace(place, [&] { step.subgraphs.emplace_back(*subgraph.second, true); });
      for (const Schedule::Capture& capture : step.subgraphs.back().captures)
        step.inputs.push_back(slot_of(capture.name, [&] { return place + ": " + capture.complaint; }));
    }
  }
  for (const ValueInfo& output : graph.outputs)
    slot_of(output.name, [&] { return "output '" + output.name + "' is not computed by any node"; });
  return steps;
}

std::vector<Step> SortByDependency(std::vector<Step> steps, const Graph& graph, size_t slot_count) {
  std::vector<size_t> producer(slot_count, kAbsent);
  for (const Step& step : steps) {
    for (const size_t slot : step.outputs) {
      if (slot != kAbsent) producer[slot] = step.node;
    }
  }
  std::vector<std::vector<size_t>> needs(steps.size());
  std::vector<std::vector<size_t>> needed_by(steps.size());
  std::vector<size_t> waiting(steps.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (const Step& step : steps) {
    for (const size_t slot : step.inputs) {
      if (slot == kAbsent || producer[slot] == kAbsent) continue;
      needs[step.node].push_back(producer[slot]);
      needed_by[producer[slot]].push_back(step.node);
    }
    waiting[step.node] = needs[step.node].size();
    if (waiting[step.node] == 0) ready.push(step.node);
  }
  std::vector<Step> sorted;
  while (!ready.empty()) {
    const size_t node = ready.top();
    ready.pop();
    sorted.push_back(std::move(steps[node]));
    for (const size_t user : needed_by[node]) {
      if (--waiting[user] == 0) ready.push(user);
    }
  }
  if (sorted.size() == steps.size()) return sorted;

  // Going backwards through blocked nodes must end up inside a cycle.
  const auto blocked = [&waiting](size_t node) { return waiting[node] > 0; };
  size_t node = 0;
  while (!blocked(node)) ++node;
  for (std::vector<bool> seen(steps.size()); !seen[node];) {
    seen[node] = true;
    node = *std::find_if(needs[node].begin(), needs[node].end(), blocked);
  }
  Fail(NodeText(graph.nodes[node]), ": it depends on its own output; the graph has a cycle");
}

}  // namespace

Schedule::Schedule(const Graph& graph, bool nested) : is_subgraph(nested) {
  std::vector<Step> unsorted = NumberValues(graph, slots, captures);
  if (!is_subgraph && !captures.empty()) Fail(captures[0].complaint);
  steps = SortByDependency(std::move(unsorted), graph, slots.size());
  std::vector<size_t> outputs;
  outputs.reserve(graph.outputs.size());
  for (const ValueInfo& output : graph.outputs) outputs.push_back(slots.at(output.name));
  const Liveness liveness(steps, outputs);
  for (size_t index = 0; index < steps.size(); ++index)
    steps[index].released = liveness.ReleasedBy(index, steps[index]);
}

}  // namespace opweave::runtime
