#include "opweave/graph/shape_arithmetic.h"

#include <algorithm>

#include "opweave/base/window.h"
#include "opweave/graph/inference.h"

namespace opweave::graph {
namespace {

using runtime::kInt64;

/// Longer tensors are data, not shapes.
constexpr int64_t kMostElements = 64;

bool IsSmall(const Facts& facts) {
  return facts.shape && ops::IsKnown(*facts.shape) && facts.element_type != runtime::kString &&
         ops::IsKnown(ops::CountOf(*facts.shape)) && ops::CountOf(*facts.shape) <= kMostElements;
}

Facts SymbolicFacts(const Tensor& elements) {
  Facts facts = FactsOf(elements);
  facts.is_symbolic =
      elements.element_type() == kInt64 && std::ranges::any_of(elements.values<int64_t>(), IsSymbolCode);
  return facts;
}

/// Whether it holds a number that would be taken for a symbol.
bool IsAmbiguous(const Facts& facts) {
  return facts.constant() != nullptr && SymbolicFacts(facts.elements).is_symbolic;
}

/// Whether the node only moves the elements of this input.
bool OnlyMoves(const Node& node, size_t input) {
  const runtime::RoutineRow* routine = node.routine();
  if (node.Is("Concat")) return true;
  if (node.Is("Where")) return input > 0;
  if (node.Is("Cast")) return node.Attribute("to").integer == kInt64;
  return input == 0 && (node.Is("Gather") || (routine != nullptr && routine->is_view));
}

std::optional<int64_t> Combined(Symbols& symbols, const Node& node, int64_t a, int64_t b) {
  const int64_t lengths[] = {AsLength(a), AsLength(b)};
  const bool are_lengths = lengths[0] != ops::kUnknown && lengths[1] != ops::kUnknown;
  if (node.Is("Equal")) {
    if (a == kUnknownElement || b == kUnknownElement) return std::nullopt;
    if (a == b) return 1;
    return (IsSymbolCode(a) || IsSymbolCode(b)) && are_lengths ? std::nullopt : std::optional<int64_t>(0);
  }
  if (!are_lengths) return kUnknownElement;
  // A run goes on after a division by a length of 0.
  if (node.Is("Div") && !ops::IsKnown(lengths[1])) return kUnknownElement;
  if (node.Is("Div")) return AsElement(symbols.Quotient(lengths[0], lengths[1]).value_or(ops::kUnknown));
  return AsElement(symbols.Product(lengths));
}

/// Mul, Div or Equal of lists, or of a list and one element.
void InferArithmetic(Symbols& symbols, const Node& node, Facts& output) {
  const std::optional<Shape> a = ElementsOf(node, 0);
  const std::optional<Shape> b = ElementsOf(node, 1);
  if (!a || !b || !output.shape) return;
  Shape results(ops::CountOf(*output.shape));
  for (size_t index = 0; index < results.size(); ++index) {
    const std::optional<int64_t> result =
        Combined(symbols, node, (*a)[index % a->size()], (*b)[index % b->size()]);
    if (!result) return;
    results[index] = *result;
  }
  output = SymbolicFacts(node.Is("Equal") ? Tensor::From<bool>(*output.shape, results)
                                          : Tensor::From<int64_t>(*output.shape, results));
}

void InferElements(Symbols& symbols, const Node& node, std::vector<Facts>& outputs) {
  const runtime::RoutineRow* routine = node.routine();
  // A Constant of any size costs nothing to run.
  if ((routine != nullptr && routine->is_random) ||
      (!node.Is("Constant") && !std::ranges::all_of(outputs, IsSmall)))
    return;
  std::vector<runtime::Value> values(node.inputs.size());
  std::vector<const runtime::Value*> inputs(values.size());
  bool has_symbols = false;
  bool is_ambiguous = false;
  bool can_run = true;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (node.inputs[input] == nullptr) continue;
    const Facts& facts = node.inputs[input]->facts;
    if (!facts.has_elements() || !IsSmall(facts)) return;
    inputs[input] = &(values[input] = facts.elements);
    has_symbols = has_symbols || facts.is_symbolic;
    is_ambiguous = is_ambiguous || IsAmbiguous(facts);
    can_run = can_run && (!facts.is_symbolic || OnlyMoves(node, input));
  }
  if (has_symbols && is_ambiguous) return;
  if (!can_run) {
    if (node.Is("Mul") || node.Is("Div") || node.Is("Equal")) InferArithmetic(symbols, node, outputs[0]);
    return;
  }
  std::vector<runtime::Value> results(outputs.size());
  node.kernel(inputs, results);
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (results[output].is_tensor())
      outputs[output] = (has_symbols ? SymbolicFacts : FactsOf)(results[output].tensor());
  }
}

void InferShape(Symbols& symbols, const Node& node, const Shape& shape, Facts& output) {
  if (node.Is("Size")) {
    output = SymbolicFacts(Tensor::From<int64_t>({}, {AsElement(symbols.Product(shape))}));
    return;
  }
  const int64_t rank = std::ssize(shape);
  const int64_t start = node.Attribute("start").integer;
  const int64_t count = output.shape.value_or(Shape{0})[0];
  Shape elements(count);
  std::ranges::transform(
      Dims(shape).subspan(std::clamp<int64_t>(start < 0 ? start + rank : start, 0, rank), count),
      elements.begin(), AsElement);
  output = SymbolicFacts(Tensor::From<int64_t>({count}, elements));
}

Shape LengthsIn(Shape elements) {
  std::ranges::transform(elements, elements.begin(), AsLength);
  return elements;
}

Shape Reshaped(Symbols& symbols, const Node& node, const Shape& asked) {
  const std::optional<Shape>& before = node.inputs[0]->facts.shape;
  Shape shape = LengthsIn(asked);
  const bool copies_zeros = node.opset < 5 || node.Attribute("allowzero").integer == 0;
  for (size_t axis = 0; axis < shape.size() && copies_zeros; ++axis) {
    if (shape[axis] > 0 || shape[axis] == ops::kUnknown) continue;
    if (!before) shape[axis] = ops::kUnknown;
    if (before && axis < before->size()) shape[axis] = symbols.IfZeroThen(shape[axis], (*before)[axis]);
  }
  if (const auto rest = std::ranges::find(asked, -1); rest != asked.end() && before) {
    int64_t& length = shape[rest - asked.begin()];
    length = 1;
    length = symbols.Quotient(symbols.Product(*before), symbols.Product(shape)).value_or(ops::kUnknown);
  }
  return shape;
}

/// For a shape or a bound that Infer could not read.
void InferLengths(Symbols& symbols, const Node& node, Facts& output) {
  const std::optional<Shape>& data = node.inputs[0]->facts.shape;
  if (node.Is("Reshape")) {
    if (const auto asked = ElementsOf(node, 1)) output.shape = Reshaped(symbols, node, *asked);
  } else if (node.Is("ConstantOfShape")) {
    if (const auto asked = ElementsOf(node, 0)) output.shape = LengthsIn(*asked);
  } else if (node.Is("Expand")) {
    const auto asked = ElementsOf(node, 1);
    runtime::FixedShape shape;
    if (asked && data && ops::BroadcastDims(shape.Append(LengthsIn(*asked)), *data))
      output.shape = Shape(shape.dims, shape.dims + shape.rank);
  } else if (node.Is("Range")) {
    const auto limit = ElementsOf(node, 1);
    if (limit && limit->size() == 1 && IsSymbolCode((*limit)[0]) && node.Integers(0) == Shape{0} &&
        node.Integers(2) == Shape{1})
      output.shape = LengthsIn(*limit);
  } else if (node.Is("Slice") && data && node.Integers(3) && !(node.Integers(1) && node.Integers(2))) {
    Shape shape = *data;
    for (const int64_t axis : node.Integers(3).value_or(Shape()))
      shape[runtime::NormalAxis(axis, shape.size())] = ops::kUnknown;
    output.shape = std::move(shape);
  }
}

}  // namespace

std::optional<Shape> ElementsOf(const Node& node, size_t input) {
  const Value* value = node.input(input);
  if (value == nullptr) return node.Integers(input);
  if (!value->facts.has_elements() || !IsSmall(value->facts) || IsAmbiguous(value->facts))
    return std::nullopt;
  return IntegersOf(&value->facts.elements);
}

void InferShapeArithmetic(Symbols& symbols, const Node& node, std::vector<Facts>& outputs) {
  if (outputs.empty()) return;
  const Value* first = node.input(0);
  if (first != nullptr && first->facts.shape && outputs[0].shape && (node.Is("Shape") || node.Is("Size")))
    return InferShape(symbols, node, *first->facts.shape, outputs[0]);
  if (first != nullptr) InferLengths(symbols, node, outputs[0]);
  InferElements(symbols, node, outputs);
}

}  // namespace opweave::graph
