// Works out the facts of values. It never refuses a model: of a node that cannot run, nothing is known.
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
/// From the facts that its inputs have now.
void InferGraph(Editor& editor, Graph& graph, size_t loops);
/// From what the main graph declares and a session enforces. Lengths that merely share a name may differ.
void InferModel(Editor& editor);

/// Throws if the node's operator refuses these types. An input that is left out is null.
void CheckTypes(const runtime::SpecNode& spec, std::span<const ops::Facts* const> inputs);

}  // namespace opweave::graph
