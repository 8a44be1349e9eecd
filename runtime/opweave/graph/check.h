#pragma once

#include "opweave/graph/typed_graph.h"

namespace opweave::graph {

/// Throws std::logic_error, which names the pass, if the links or the order of a graph are broken.
void CheckGraph(const Graph& graph, std::string_view after_pass);

}  // namespace opweave::graph
