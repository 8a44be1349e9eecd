#include "opweave/model/loading.h"

#include "opweave/base/error.h"
#include "opweave/graph/export.h"
#include "opweave/graph/import.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/model/control_flow.h"
#include "opweave/onnx/functions.h"
#include "opweave/onnx/node_forms.h"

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

/// Without rewrites, the typed graph only serves subgraphs, large Constant nodes, quantised operators, the
/// layout of images and the checks of trees. It doubles the time per node.
bool GainsFromTypes(const Graph& graph, const Preparation& preparation) {
  const auto is_subgraph_or_weight = [](const auto& attribute) {
    const auto* tensor = std::get_if<Tensor>(&attribute.second);
    return tensor != nullptr ? tensor->size_bytes() >= passes::kLargeConstantBytes
                             : std::holds_alternative<std::shared_ptr<const Graph>>(attribute.second);
  };
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const DispatchEntry* entry =
        KernelDispatchTable().Find(node.domain, node.op_type, preparation.OpsetOf(node));
    const RoutineRow* routine = entry != nullptr && entry->row != nullptr ? entry->row->routine : nullptr;
    return (routine != nullptr && (routine->has_channels_last_form || routine->checks_at_load)) ||
           passes::StartsIntegerPattern(node) || std::ranges::any_of(node.attributes, is_subgraph_or_weight);
  });
}

graph::Weights Optimize(Model& model, const Schedule& schedule, NodePreparer& preparer, bool rewrite,
                        const GraphInspector& inspect) {
  graph::Editor editor(model.opsets, preparer);
  graph::Import(std::exchange(model.graph, {}), schedule, editor);
  std::vector<passes::Note> notes;
  passes::RunPasses(editor, rewrite, inspect ? &notes : nullptr);
  if (inspect) inspect(editor, std::move(notes));
  return graph::Export(editor.main(), model.graph);
}

}  // namespace

std::unique_ptr<const Program> MakeProgram(Model& model, const KernelContext& context,
                                           const SessionOptions& options, const GraphInspector& inspect) {
  options.limits.Validate();
  const MemoryBudget budget(options.limits.memory_bytes);
  const Interruption interruption(options.stop);
  Preparation preparation{model.opsets, NodePreparer(context), options.fuse,
                          LoadAllowance(model, options.stop)};
  InlineFunctions(model, options.limits);
  RewriteNodeForms(model);
  Schedule schedule(model.graph);
  RequireKernels(model.graph, preparation);
  if (options.rewrite || inspect || GainsFromTypes(model.graph, preparation)) {
    preparation.weights = Optimize(model, schedule, preparation.nodes, options.rewrite, inspect);
    schedule = Schedule(model.graph);
  } else {
    for (auto& [name, tensor] : model.graph.initializers)
      preparation.weights[&model.graph].emplace(name, std::exchange(tensor, {}));
  }
  return std::make_unique<Program>(model.graph, std::move(preparation.weights[&model.graph]),
                                   std::move(schedule), Program::Values(), preparation);
}

}  // namespace opweave::runtime
