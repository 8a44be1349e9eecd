// The order in which a graph's nodes run, with every value numbered.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "opweave/graph/liveness.h"
#include "opweave/onnx/model.h"

namespace opweave::runtime {

struct Schedule {
  static constexpr size_t kAbsent = kAbsentSlot;

  struct Step {
    size_t node;                 ///< Its position in the graph.
    std::vector<size_t> inputs;  ///< The node's own, and then the captures of each of its subgraphs.
    std::vector<size_t> outputs;
    std::vector<size_t> released;     ///< Slots that no later step and no graph output needs.
    std::vector<Schedule> subgraphs;  ///< In the order of SubgraphsOf.
  };

  /// A name that a subgraph takes from the graphs around it.
  struct Capture {
    std::string name;
    std::string complaint;  ///< The message if none of them defines it.
  };

  /// Keeps the graph's order where it is valid. Throws for a name that is undefined or defined twice, and
  /// for a cycle.
  explicit Schedule(const Graph& graph, bool nested = false);

  bool is_subgraph;
  std::unordered_map<std::string, size_t> slots;
  std::vector<Step> steps;
  std::vector<Capture> captures;
};

}  // namespace opweave::runtime
