#pragma once

#include <map>

#include "opweave/graph/typed_graph.h"

namespace opweave::graph {

/// The initializers of a graph and of its subgraphs.
using Weights = std::map<const runtime::Graph*, std::map<std::string, Tensor>>;

/// Moves the nodes into `target`, whose initializers get names but no tensors. Where a subgraph declares
/// nothing of an output, it is given what is known.
Weights Export(Graph& graph, runtime::Graph& target);

/// The node with the current names of its inputs.
runtime::Node WithCurrentNames(runtime::Node source, const Node& node);
/// What a subgraph's output is declared as after an export.
runtime::ValueInfo CompletedDeclaration(const Port& output);

}  // namespace opweave::graph
