#include <algorithm>

#include "opweave/passes/rules.h"

namespace opweave::passes {

/// Gather(Transpose(w), i) and MatMul(x, w) = TiedEmbedding(w, indices = i) and TiedEmbedding(w, x)
Verdict ShareTiedEmbedding(Editor& editor, Node& node) {
  const Node* transposed = node.Is("Gather") ? graph::ProducerIf(node.input(0), "Transpose") : nullptr;
  if (PermutationOf(transposed) != Shape{1, 0} || node.inputs[0]->only_reader() == nullptr ||
      !(node.Attribute("axis").integer == 0 || node.Attribute("axis").integer == -2))
    return {};
  Value* weights = transposed->inputs[0];
  const auto product = std::ranges::find_if(
      weights->uses, [](const graph::Use& use) { return use.input == 1 && use.node->Is("MatMul"); });
  if (weights->facts.constant() == nullptr || product == weights->uses.end()) return {};
  constexpr Operator kTiedEmbedding{"TiedEmbedding", 1, kOwnDomain};
  if (!Editor::Offers(kTiedEmbedding, weights->facts.element_type)) return LeftAlone(kNoKernel);
  Node& head = *product->node;
  editor.Redefine(head, kTiedEmbedding, {weights, head.inputs[0]});
  editor.Redefine(node, kTiedEmbedding, {weights, nullptr, node.inputs[1]});
  return Changed("became a TiedEmbedding, which reads the packed weights of the output layer");
}

}  // namespace opweave::passes
