#include "opweave/model/loading.h"

#include "opweave/base/error.h"
#include "opweave/graph/import.h"
#include "opweave/model/control_flow.h"
#include "opweave/onnx/functions.h"

namespace opweave::runtime {
namespace {

using Reasons = std::map<std::pair<std::string, std::string>, std::string>;

/// Notes one reason for each operator that is missing.
void FindMissingKernels(const Graph& graph, const Preparation& preparation, Reasons& reasons) {
  for (const Node& node : graph.nodes) {
    for (const auto& [name, subgraph] : SubgraphsOf(node))
      FindMissingKernels(*subgraph, preparation, reasons);
    if (reasons.contains({node.domain, node.op_type})) continue;
    try {
      const int64_t opset = preparation.OpsetOf(node);
      if (!IsControlFlow(node)) KernelDispatchTable().Require(node, opset);
    } catch (const Error& error) {
      reasons[{node.domain, node.op_type}] = NodeText(node) + ": " + error.what();
    }
  }
}

void RequireKernels(const Graph& graph, const Preparation& preparation) {
  Reasons reasons;
  FindMissingKernels(graph, preparation, reasons);
  if (reasons.empty()) return;
  if (reasons.size() == 1) Fail(reasons.begin()->second);
  std::string details;
  for (const auto& [name, reason] : reasons) details += "\n  " + reason;
  Fail("cannot run ", reasons.size(),
       " of the model's operators: ", Join(reasons, [](const auto& reason) { return reason.first.second; }),
       details);
}

}  // namespace

graph::Editor PrepareGraph(Model& model, Preparation& preparation, const Limits& limits) {
  InlineFunctions(model, limits);
  const Schedule schedule(model.graph);
  RequireKernels(model.graph, preparation);
  graph::Editor editor(model.opsets, preparation.nodes);
  graph::Import(std::exchange(model.graph, {}), schedule, editor);
  return editor;
}

}  // namespace opweave::runtime
