#include "onnxruntime/provider/partition.h"

#include <algorithm>
#include <cstdint>

namespace opweave::ort {
namespace {

using Nodes = std::vector<PartitionNode>;

/// A stage runs its unsupported nodes, and then one group with its supported ones.
std::vector<size_t> Stages(const Nodes& nodes) {
  const auto gap = [&](size_t producer, size_t reader) -> size_t {
    return nodes[producer].is_supported && !nodes[reader].is_supported ? 1 : 0;
  };
  std::vector<size_t> stages(nodes.size());
  std::vector<bool> is_constant(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    is_constant[node] = nodes[node].is_supported && !nodes[node].reads_graph_input;
    for (const PartitionNode::Input& input : nodes[node].inputs) {
      stages[node] = std::max(stages[node], stages[input.producer] + gap(input.producer, node));
      is_constant[node] = is_constant[node] && is_constant[input.producer];
    }
  }
  // A node that only prepares a weight, as DequantizeLinear does, moves to its first reader's stage.
  std::vector<size_t> latest(nodes.size(), SIZE_MAX);
  for (size_t node = nodes.size(); node-- > 0;) {
    if (is_constant[node] && latest[node] != SIZE_MAX) stages[node] = latest[node];
    for (const PartitionNode::Input& input : nodes[node].inputs)
      latest[input.producer] = std::min(latest[input.producer], stages[node] - gap(input.producer, node));
  }
  return stages;
}

/// Gives up the nodes whose sequence, map or optional would leave its group. Returns whether there were any.
bool LeaveContainers(Nodes& nodes, const std::vector<size_t>& stages) {
  bool has_changed = false;
  const auto leave = [&](PartitionNode& node) {
    has_changed = has_changed || node.is_supported;
    node.is_supported = false;
  };
  for (size_t node = nodes.size(); node-- > 0;) {
    if (nodes[node].gives_graph_a_container) leave(nodes[node]);
    for (const PartitionNode::Input& input : nodes[node].inputs) {
      if (!input.is_tensor && (!nodes[node].is_supported || stages[node] != stages[input.producer]))
        leave(nodes[input.producer]);
    }
  }
  return has_changed;
}

}  // namespace

std::vector<std::vector<size_t>> Partition(Nodes nodes) {
  std::vector<size_t> stages = Stages(nodes);
  while (LeaveContainers(nodes, stages)) stages = Stages(nodes);
  std::vector<std::vector<size_t>> groups(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].is_supported) groups[stages[node]].push_back(node);
  }
  std::erase_if(groups, [](const std::vector<size_t>& group) { return group.empty(); });
  return groups;
}

}  // namespace opweave::ort
