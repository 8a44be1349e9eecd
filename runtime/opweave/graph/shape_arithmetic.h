// Follows the small tensors in which a model computes shapes, and the shapes that it makes from them.
#pragma once

#include "opweave/graph/symbols.h"
#include "opweave/graph/typed_graph.h"

namespace opweave::graph {

/// Adds to what a built-in node's Infer has said of its outputs. Throws if the node cannot run.
void InferShapeArithmetic(Symbols& symbols, const Node& node, std::vector<Facts>& outputs);

/// The elements of an input of int32 or int64 with one axis at most. Some may be the codes of symbols.
std::optional<Shape> ElementsOf(const Node& node, size_t input);

}  // namespace opweave::graph
