// Puts the nodes that we can run into as few groups as the others allow.
#pragma once

#include <cstddef>
#include <vector>

namespace opweave::ort {

struct PartitionNode {
  /// An earlier node's result that this one reads.
  struct Input {
    size_t producer;
    bool is_tensor;
  };

  bool is_supported = true;
  bool reads_graph_input = false;
  bool gives_graph_a_container = false;  ///< One of its results is a graph's output, and no tensor.
  std::vector<Input> inputs = {};
};

/// `nodes` is in topological order. No other node lies on a path between two members of a group, and only
/// tensors leave a group. A supported node is in no group if it would break that second rule.
std::vector<std::vector<size_t>> Partition(std::vector<PartitionNode> nodes);

}  // namespace opweave::ort
