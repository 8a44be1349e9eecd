// Type and shape inference on the typed graph. Of a node that cannot run, nothing is known; it is refused
// here only if its operator has the trait `checks_at_load`.
#pragma once

#include "opweave/graph/editor.h"
#include "opweave/op/inference.h"

namespace opweave::graph {

Facts FactsOf(const Tensor& constant);
/// What holds of a value that may be either. Lengths that differ become ops::kUnknown.
Facts Either(const Facts& first, const Facts& second);
/// Gives a value these facts, with a new symbol for each unknown length.
void Assign(Editor& editor, Value& value, Facts facts);

/// `loops` counts the bodies of loops around the node.
void InferNode(Editor& editor, Node& node, size_t loops = 0);
/// Infers every node, from the facts that the graph's inputs have now.
void InferGraph(Editor& editor, Graph& graph, size_t loops);
/// Infers the main graph from the declarations that a session enforces. Lengths that merely share a name may
/// differ.
void InferModel(Editor& editor);

/// Throws if the node's operator refuses these types. An input that is left out is null.
void CheckTypes(const runtime::SpecNode& spec, std::span<const ops::Facts* const> inputs);

}  // namespace opweave::graph
