#include <algorithm>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

constexpr Operator kRotaryEmbedding{"RotaryEmbedding", 1, kOwnDomain};
constexpr const char* kNotHalves = "the parts are not sure to be the two halves of the last axis";

int64_t LastLengthOf(const Value* value) {
  const std::optional<Shape>& shape = value->facts.shape;
  return shape && !shape->empty() ? shape->back() : ops::kUnknown;
}

/// Whether a Slice or a Split makes this value of exactly half number `which` of its input's last axis.
bool IsHalf(const Value* value, int64_t which) {
  const Node& cut = *value->producer;
  const Value* x = cut.inputs[0];
  const int64_t length = LastLengthOf(x);
  if (length < 2 || length % 2 != 0 || LastLengthOf(value) != length / 2) return false;
  if (cut.Is("Split"))
    return cut.outputs.size() == 2 && cut.outputs[which] == value &&
           IsLastAxis(cut.Attribute("axis").integer, x);
  const Shape starts = cut.Integers(1).value_or(Shape());
  // Only the last axis can be the one that is cut, as it alone has become shorter.
  return starts.size() == 1 &&
         std::max<int64_t>(starts[0] < 0 ? starts[0] + length : starts[0], 0) == which * length / 2 &&
         (cut.input(4) == nullptr || cut.Integers(4) == Shape{1});
}

template <class Whole>
auto CutFrom(Whole whole) {
  using namespace graph::pattern;
  return OneOf(Op("Slice", whole), Op("Split", whole));
}

/// concat(P cos - Q sin, Q cos + P sin) = ai.opweave.RotaryEmbedding(x, concat(cos, cos), concat(sin, sin))
Verdict FuseRotatedHalves(Editor& editor, Node& node) {
  using namespace graph::pattern;
  Value* x = nullptr;
  Value* low = nullptr;
  Value* high = nullptr;
  Value* cos = nullptr;
  Value* sin = nullptr;
  const auto is_half = [&](int64_t which) {
    return [&x, which](Value* value) {
      return (which == 0 ? CutFrom(Any(x))(value) : CutFrom(Same(x))(value)) && IsHalf(value, which);
    };
  };
  const auto real = Op("Sub", Commutative("Mul", Named(low, is_half(0)), Any(cos)),
                       Commutative("Mul", Named(high, is_half(1)), Any(sin)));
  const auto imaginary =
      Commutative("Add", Commutative("Mul", Same(high), Same(cos)), Commutative("Mul", Same(low), Same(sin)));
  if (!Op("Concat", real, imaginary)(node.outputs[0])) return {};
  if (!IsLastAxis(node.Attribute("axis").integer, node.outputs[0])) return LeftAlone(kNotHalves);
  const auto spans_half = [half = LastLengthOf(low)](const Value* angles) {
    return LastLengthOf(angles) == half;
  };
  if (!spans_half(cos) || !spans_half(sin))
    return LeftAlone("the angles are not sure to be as long as a half");
  if (!Editor::Offers(kRotaryEmbedding, x->facts.element_type)) return LeftAlone(kNoKernel);
  const auto twice = [&](Value* angles) {
    return editor.Emit(node, {"Concat", node.opset}, {angles, angles}, {{"axis", int64_t{-1}}});
  };
  editor.Redefine(node, kRotaryEmbedding, {x, twice(cos), twice(sin)});
  return Changed("became a RotaryEmbedding");
}

/// x cos + concat(-Q, P) sin = ai.opweave.RotaryEmbedding(x, cos, sin)
/// concat(-Q, P)             = Rotary(x, side = right)
Verdict FuseSwappedHalves(Editor& editor, Node& node) {
  using namespace graph::pattern;
  Value* x = nullptr;
  Value* low = nullptr;
  Value* high = nullptr;
  if (!Op("Concat", Op("Neg", Named(high, CutFrom(Any(x)))), Named(low, CutFrom(Same(x))))(node.outputs[0]))
    return {};
  if (!IsHalf(low, 0) || !IsHalf(high, 1) || !IsLastAxis(node.Attribute("axis").integer, x))
    return LeftAlone(kNotHalves);

  const Node* product = graph::ReaderIf(node.outputs[0], "Mul");
  Node* sum = product != nullptr ? graph::ReaderIf(product->outputs[0], "Add") : nullptr;
  Value* cos = nullptr;
  if (sum != nullptr && Commutative("Mul", Same(x), Any(cos))(graph::OtherInput(*sum, product->outputs[0])) &&
      Editor::Offers(kRotaryEmbedding, x->facts.element_type)) {
    editor.Redefine(*sum, kRotaryEmbedding, {x, cos, graph::OtherInput(*product, node.outputs[0])});
    return Changed("became part of a RotaryEmbedding");
  }
  constexpr Operator kRotary{"Rotary", 1, kFusedDomain};
  if (!Editor::Offers(kRotary, x->facts.element_type)) return LeftAlone(kNoKernel);
  editor.Redefine(node, kRotary, {x}, {{"side", "right"}});
  return Changed("became a Rotary");
}

}  // namespace

/// P and Q are the halves of the last axis of x.
Verdict FuseRotaryEmbedding(Editor& editor, Node& node) {
  if (!node.Is("Concat") || node.inputs.size() != 2) return {};
  const Verdict verdict = FuseSwappedHalves(editor, node);
  return verdict.text != nullptr ? verdict : FuseRotatedHalves(editor, node);
}

}  // namespace opweave::passes
