#pragma once

#include "opweave/graph/editor.h"

namespace opweave::graph {

/// Infers the subgraphs of a node, and returns what they prove of its outputs. The list may be short. `loops`
/// counts the bodies of loops around the node.
std::vector<Facts> InferControlFlow(Editor& editor, Node& node, size_t loops);

}  // namespace opweave::graph
