#include "opweave/passes/attention_operands.h"

#include <algorithm>

#include "opweave/graph/shape_arithmetic.h"

namespace opweave::passes {
namespace {

constexpr Operator kGather{"Gather", 13};

/// Whether a Reshape asks for these lengths, or for -1 in the place of one. Its result can differ from them
/// only if it is empty, as a length of 0 copies another.
bool AsksFor(const Node& reshape, const Shape& lengths) {
  return reshape.outputs[0]->facts.shape == lengths ||
         std::ranges::equal(
             graph::ElementsOf(reshape, 1).value_or(Shape()), lengths, [](int64_t asked, int64_t length) {
               return asked == -1 ||
                      (asked != 0 && length != ops::kUnknown && asked == graph::AsElement(length));
             });
}

bool SwapsLastTwoAxes(const Node* node) {
  Shape order = PermutationOf(node).value_or(Shape());
  if (order.size() < 2) return false;
  std::swap(order[order.size() - 2], order.back());
  return std::ranges::is_sorted(order);
}

}  // namespace

Value* Unscaled(Value* value, double& scale) {
  using namespace graph::pattern;
  Value* constant = nullptr;
  Value* rest = nullptr;
  const auto number = [&](Value* other) {
    return graph::NumberIn(constant = other) && KeepsRank(other, rest);
  };
  const auto scaled = OneOf(Commutative("Mul", Any(rest), number), Op("Div", Any(rest), number));
  for (int steps_left = 4; steps_left > 0 && scaled(value); --steps_left) {
    const double factor = graph::NumberIn(constant).value_or(1);
    scale = value->producer->Is("Mul") ? scale * factor : scale / factor;
    value = rest;
  }
  return value;
}

Value* Untransposed(const Value* value) {
  using namespace graph::pattern;
  if (SwapsLastTwoAxes(value->producer)) return value->producer->inputs[0];
  // One exporter joins the batch and the heads for the transposition, and splits them again.
  Value* transposed = nullptr;
  Value* flat = nullptr;
  Value* source = nullptr;
  const Node* splitting = graph::ProducerIf(value, "Reshape");
  if (splitting == nullptr ||
      !Named(transposed, Op("Transpose", Named(flat, Op("Reshape", Any(source)))))(splitting->input(0)) ||
      !SwapsLastTwoAxes(transposed->producer) || source->facts.rank() != 4)
    return nullptr;
  const Shape shape = source->facts.shape.value_or(Shape());
  const bool joins =
      graph::ElementsOf(*flat->producer, 1) ==
          Shape{-1, graph::AsElement(shape[2]), graph::AsElement(shape[3])} ||
      (flat->facts.rank() == 3 &&
       std::ranges::equal(Dims(flat->facts.shape.value_or(Shape(3))).last(2), Dims(shape).last(2)));
  return joins && AsksFor(*splitting, {shape[0], shape[1], shape[3], shape[2]}) ? source : nullptr;
}

RepeatedHeads::RepeatedHeads(graph::Symbols& symbols, const Value* value) {
  using namespace graph::pattern;
  Value* expanded = nullptr;
  Value* widened = nullptr;
  const Node* joining = graph::ProducerIf(value, "Reshape");
  if (joining == nullptr ||
      !Named(expanded, Op("Expand", Named(widened, Op("Unsqueeze", Any(heads)))))(joining->input(0)))
    return;
  expansion = expanded->producer;
  const std::optional<Shape> axes = widened->producer->Integers(1);
  const Shape shape = expanded->facts.shape.value_or(Shape());
  if (heads->facts.rank() != 4 || (axes != Shape{2} && axes != Shape{-3}) || shape.size() != 5 ||
      shape[2] < 2 || shape[2] > INT32_MAX || expansion->inputs[1]->facts.shape != Shape{5})
    return;
  if (Editor::Offers(kGather, runtime::kInt64) &&
      AsksFor(*joining, {shape[0], symbols.Product(Dims(shape).subspan(1, 2)), shape[3], shape[4]}))
    repeats = shape[2];
}

Value* RepeatedHeads::Source(Editor& editor, Node& before) const {
  Shape shape = expansion->outputs[0]->facts.shape.value_or(Shape(5));
  shape.erase(shape.begin() + 2);
  if (heads->facts.shape == shape) return heads;
  Value* lengths =
      editor.Emit(before, kGather, {expansion->inputs[1], editor.Constant(before, ListOf({0, 1, 3, 4}))});
  return editor.Emit(before, {"Expand", expansion->opset}, {heads, lengths});
}

}  // namespace opweave::passes
