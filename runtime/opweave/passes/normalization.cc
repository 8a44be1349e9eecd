#include <algorithm>
#include <cmath>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

/// The first of the trailing axes that a ReduceMean averages and keeps, counted from the back; or else 0.
int64_t FirstAveragedAxis(const Value* mean) {
  const Node& node = *mean->producer;
  Shape axes = node.Integers(1).value_or(Shape());
  for (int64_t& axis : axes) {
    if (axis >= 0 && node.inputs[0]->facts.shape) axis -= node.inputs[0]->facts.rank();
  }
  std::ranges::sort(axes);
  for (size_t index = 0; index < axes.size(); ++index) {
    if (axes[index] != static_cast<int64_t>(index) - std::ssize(axes)) return 0;
  }
  return node.Attribute("keepdims").integer != 0 ? -std::ssize(axes) : 0;
}

/// Whether the first is sure to broadcast to the shape of the second.
bool FitsInto(const Value* part, const Value* whole) {
  const auto& [shape, target] = std::tie(part->facts.shape, whole->facts.shape);
  return shape && target && shape->size() <= target->size() &&
         std::equal(shape->rbegin(), shape->rend(), target->rbegin(),
                    [](int64_t length, int64_t wanted) { return length == 1 || length == wanted; });
}

/// Moves `last` on to an `op_type` of its result and something that fits into x, and returns that something.
Value* Absorb(Node*& last, std::string_view op_type, const Value* x) {
  Node* reader = graph::ReaderIf(last->outputs[0], op_type);
  Value* other = reader != nullptr ? graph::OtherInput(*reader, last->outputs[0]) : nullptr;
  if (other == nullptr || reader->outputs[0] == nullptr ||
      other->facts.element_type != x->facts.element_type || !FitsInto(other, x))
    return nullptr;
  last = reader;
  return other;
}

/// 16-bit floats that are widened only for the layer need not be, as the kernel computes in float32.
void AbsorbCasts(Value*& x, Node*& last) {
  const Node* widening = graph::ProducerIf(x, "Cast");
  Node* narrowing = graph::ReaderIf(last->outputs[0], "Cast");
  if (widening == nullptr || narrowing == nullptr || narrowing->outputs[0] == nullptr ||
      x->facts.element_type != runtime::kFloat32)
    return;
  const int32_t narrow = widening->inputs[0]->facts.element_type;
  if ((narrow != runtime::kFloat16 && narrow != runtime::kBfloat16) ||
      narrowing->Attribute("to").integer != narrow)
    return;
  x = widening->inputs[0];
  last = narrowing;
}

}  // namespace

/// c / sqrt(mean(c^2) + epsilon) * scale        = RMSNormalization(c, scale)
/// the same of c = x - mean(x), and then + bias = LayerNormalization(x, scale, bias)
Verdict FuseNormalization(Editor& editor, Node& node) {
  using namespace graph::pattern;
  if (!(node.Is("Div") || node.Is("Mul")) || node.outputs[0] == nullptr) return {};
  Value* centred = nullptr;
  Value* variance = nullptr;
  Value* epsilon = nullptr;
  Value* one = nullptr;
  Value* two = nullptr;
  const auto square =
      OneOf(Op("Pow", Same(centred), Number(2, two)), Op("Mul", Same(centred), Same(centred)));
  const auto with_epsilon = Commutative("Add", Named(variance, Op("ReduceMean", square)), Any(epsilon));
  const auto root = Op("Sqrt", with_epsilon);
  const auto inverse = OneOf(Op("Reciprocal", root), Op("Div", Number(1, one), root),
                             Op("Pow", with_epsilon, Number(-0.5, one)));
  if (!OneOf(Op("Div", Any(centred), root), Commutative("Mul", Any(centred), inverse))(node.outputs[0]))
    return {};

  const int64_t axis = FirstAveragedAxis(variance);
  if (axis == 0) return LeftAlone("the mean does not run over the last axes, or drops them");
  const std::optional<double> epsilon_value = graph::NumberIn(epsilon);
  if (!epsilon_value || (*epsilon_value != 0 && !std::isnormal(static_cast<float>(*epsilon_value))))
    return LeftAlone("epsilon is not one constant in the range of float32");
  if (!KeepsRank(epsilon, centred) || !KeepsRank(one, centred) || !KeepsRank(two, centred))
    return LeftAlone(kRaisesRank);

  Value* x = nullptr;
  Value* mean = nullptr;
  const bool subtracts_mean = Op("Sub", Any(x), Named(mean, Op("ReduceMean", Same(x))))(centred);
  const bool centres = subtracts_mean && FirstAveragedAxis(mean) == axis;
  if (!centres) x = centred;
  Node* last = &node;
  AbsorbCasts(x, last);
  // Only the result of a whole layer may change its rounding, and not a step that something else reads.
  const Node* scaling = graph::ReaderIf(last->outputs[0], "Mul");
  if (subtracts_mean && (scaling == nullptr || graph::ReaderIf(scaling->outputs[0], "Add") == nullptr))
    return LeftAlone("no scale and bias follow, or something else needs the steps before them");
  const Operator op = centres ? Operator{"LayerNormalization", 17} : Operator{"RMSNormalization", 23};
  if (!Editor::Offers(op, x->facts.element_type)) return LeftAlone(kNoKernel);
  Value* scale = Absorb(last, "Mul", x);
  Value* bias = centres ? Absorb(last, "Add", x) : nullptr;
  std::vector inputs = {x,
                        scale != nullptr ? scale : editor.Constant(node, Scalar(x->facts.element_type, 1))};
  if (bias != nullptr) inputs.push_back(bias);
  editor.Redefine(*last, op, inputs, {{"axis", axis}, {"epsilon", static_cast<float>(*epsilon_value)}});
  if (scale == nullptr)
    return Changed("became one kernel, without a scale: none is sure to fit into the input");
  return Changed(centres ? "became part of a LayerNormalization" : "became part of an RMSNormalization");
}

}  // namespace opweave::passes
