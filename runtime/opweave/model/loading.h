#pragma once

#include "opweave/graph/editor.h"
#include "opweave/model/program.h"

namespace opweave::runtime {

/// Inlines the model's functions, and moves its nodes and weights into a typed graph. Throws for a graph that
/// is not well formed, and, naming them all, for operators that cannot be run.
graph::Editor PrepareGraph(Model& model, Preparation& preparation, const Limits& limits);

}  // namespace opweave::runtime
