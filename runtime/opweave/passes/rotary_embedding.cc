#include <algorithm>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

/// Whether a Slice or a Split makes this value of exactly half number `which` of its input's last axis.
bool IsHalf(const Value* value, int64_t which) {
  const Node& cut = *value->producer;
  const Value* x = cut.inputs[0];
  if (x->facts.rank() < 1 || value->facts.rank() < 1) return false;
  const int64_t length = x->facts.shape.value_or(Shape{0}).back();
  if (length < 2 || length % 2 != 0 || value->facts.shape.value_or(Shape{0}).back() != length / 2)
    return false;
  if (cut.Is("Split"))
    return cut.outputs.size() == 2 && cut.outputs[which] == value &&
           IsLastAxis(cut.Attribute("axis").integer, x);
  const Shape starts = cut.Integers(1).value_or(Shape());
  // Only the last axis can be the one that is cut, as it alone has become shorter.
  return starts.size() == 1 &&
         std::max<int64_t>(starts[0] < 0 ? starts[0] + length : starts[0], 0) == which * length / 2 &&
         (cut.input(4) == nullptr || cut.Integers(4) == Shape{1});
}

}  // namespace

/// With P and Q as the halves of the last axis of x:
/// x cos + concat(-Q, P) sin = ai.opweave.RotaryEmbedding(x, cos, sin)
/// concat(-Q, P)             = Rotary(x, side = right)
Verdict FuseRotaryEmbedding(Editor& editor, Node& node) {
  using namespace graph::pattern;
  Value* x = nullptr;
  Value* low = nullptr;
  Value* high = nullptr;
  const auto cut_from = [](auto whole) { return OneOf(Op("Slice", whole), Op("Split", whole)); };
  if (!node.Is("Concat") || node.inputs.size() != 2 ||
      !Op("Concat", Op("Neg", Named(high, cut_from(Any(x)))), Named(low, cut_from(Same(x))))(node.outputs[0]))
    return {};
  if (!IsHalf(low, 0) || !IsHalf(high, 1) || !IsLastAxis(node.Attribute("axis").integer, x))
    return LeftAlone("the parts are not sure to be the two halves of the last axis");

  constexpr Operator kEmbedding{"RotaryEmbedding", 1, kOwnDomain};
  const Node* product = graph::ReaderIf(node.outputs[0], "Mul");
  Node* sum = product != nullptr ? graph::ReaderIf(product->outputs[0], "Add") : nullptr;
  Value* cos = nullptr;
  if (sum != nullptr && Commutative("Mul", Same(x), Any(cos))(graph::OtherInput(*sum, product->outputs[0])) &&
      Editor::Offers(kEmbedding, x->facts.element_type)) {
    editor.Redefine(*sum, kEmbedding, {x, cos, graph::OtherInput(*product, node.outputs[0])});
    return Changed("became part of a RotaryEmbedding");
  }
  constexpr Operator kSwap{"Rotary", 1, kFusedDomain};
  if (!Editor::Offers(kSwap, x->facts.element_type)) return LeftAlone(kNoKernel);
  editor.Redefine(node, kSwap, {x}, {{"side", "right"}});
  return Changed("became a Rotary");
}

}  // namespace opweave::passes
