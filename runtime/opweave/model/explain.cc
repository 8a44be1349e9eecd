#include "opweave/model/explain.h"

#include "opweave/graph/onnx_writer.h"
#include "opweave/graph/printer.h"
#include "opweave/model/loading.h"

namespace opweave::runtime {

Explanation Explain(Model model, const SessionOptions& options, bool with_onnx,
                    const KernelContext& context) {
  Explanation explanation;
  const auto program =
      MakeProgram(model, context, options, [&](const graph::Editor& editor, std::vector<passes::Note> notes) {
        explanation.graph = graph::GraphText(editor);
        explanation.notes = std::move(notes);
        if (with_onnx) explanation.onnx = graph::SerializeModel(editor, model.opsets);
      });
  for (const Instruction& instruction : program->instructions()) {
    if (!instruction.is_group()) continue;
    std::vector<std::string>& names = explanation.groups.emplace_back();
    for (const Instruction& member : instruction.members)
      names.push_back(member.node->outputs[0] + " (" + member.node->op_type + ")");
  }
  return explanation;
}

}  // namespace opweave::runtime
