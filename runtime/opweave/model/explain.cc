#include "opweave/model/explain.h"

#include "opweave/graph/export.h"
#include "opweave/graph/onnx_writer.h"
#include "opweave/graph/printer.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/model/loading.h"

namespace opweave::runtime {

Explanation Explain(Model model, const SessionOptions& options, bool with_onnx,
                    const KernelContext& context) {
  options.limits.Validate();
  const MemoryBudget budget(options.limits.memory_bytes);
  const Interruption interruption(options.stop);
  Preparation preparation{model.opsets, NodePreparer(context), options.fuse};
  Explanation explanation;
  {
    graph::Editor editor = PrepareGraph(model, preparation, options.limits);
    passes::RunPasses(editor, options.rewrite, &explanation.notes);
    explanation.graph = graph::GraphText(editor);
    if (with_onnx) explanation.onnx = graph::SerializeModel(editor, model.opsets);
    preparation.weights = graph::Export(editor.main(), model.graph);
  }
  const Program program(model.graph, std::move(preparation.weights[&model.graph]), Schedule(model.graph), {},
                        preparation);
  for (const Instruction& instruction : program.instructions()) {
    if (!instruction.is_group()) continue;
    std::vector<std::string>& names = explanation.groups.emplace_back();
    for (const Instruction& member : instruction.members)
      names.push_back(member.node->outputs[0] + " (" + member.node->op_type + ")");
  }
  return explanation;
}

}  // namespace opweave::runtime
