#pragma once

#include "opweave/graph/editor.h"

namespace opweave::graph {

/// Infers the subgraphs of a node. Returns the facts of its first outputs, as far as those tell them.
std::vector<Facts> InferControlFlow(Editor& editor, Node& node, size_t loops);

}  // namespace opweave::graph
