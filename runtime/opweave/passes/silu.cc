#include "opweave/passes/rules.h"

namespace opweave::passes {

/// x sigmoid(x)        = MulSigmoid(x), which is SiLU
/// y (x sigmoid(x))    = MulMulSigmoid(y, x), which is SwiGLU
Verdict FuseSilu(Editor& editor, Node& node) {
  using namespace graph::pattern;
  Value* x = nullptr;
  if (!node.Is("Mul") || !Commutative("Mul", Any(x), Op("Sigmoid", Same(x)))(node.outputs[0])) return {};
  constexpr Operator kSilu{"MulSigmoid", 1, kFusedDomain};
  constexpr Operator kSwiGlu{"MulMulSigmoid", 1, kFusedDomain};
  if (Node* gating = graph::ReaderIf(node.outputs[0], "Mul");
      gating != nullptr && Editor::Offers(kSwiGlu, x->facts.element_type)) {
    editor.Redefine(*gating, kSwiGlu, {graph::OtherInput(*gating, node.outputs[0]), x});
    return Changed("became part of a MulMulSigmoid");
  }
  if (!Editor::Offers(kSilu, x->facts.element_type)) return LeftAlone(kNoKernel);
  editor.Redefine(node, kSilu, {x});
  return Changed("became a MulSigmoid");
}

}  // namespace opweave::passes
