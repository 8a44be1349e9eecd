#include "opweave/passes/passes.h"
#include "opweave/passes/rules.h"

namespace opweave::passes {

/// Constant(value) = an initializer, which can be freed once it is packed.
Verdict HoistLargeConstant(Editor& editor, Node& node) {
  const Tensor* value =
      node.Is("Constant") && node.outputs[0] != nullptr ? node.outputs[0]->facts.constant() : nullptr;
  if (value == nullptr || value->size_bytes() < kLargeConstantBytes) return {};
  editor.Fold(node);
  return Changed("made an initializer");
}

}  // namespace opweave::passes
