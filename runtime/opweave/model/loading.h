#pragma once

#include <functional>

#include "opweave/model/session.h"
#include "opweave/passes/passes.h"

namespace opweave::runtime {

/// Sees the typed graph after the passes.
using GraphInspector = std::function<void(const graph::Editor&, std::vector<passes::Note>)>;

/// Inlines the model's functions, runs the passes and prepares each node. The program takes the weights, and
/// refers to the model's graph. Throws for a graph that is not well formed, and, naming them all, for
/// operators that cannot be run.
std::unique_ptr<const Program> MakeProgram(Model& model, const KernelContext& context,
                                           const SessionOptions& options, const GraphInspector& inspect = {});

}  // namespace opweave::runtime
