#include <algorithm>
#include <deque>
#include <unordered_map>

#include "opweave/base/window.h"
#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

constexpr Operator kSplit{"Split", 13};

/// x w + bias, with constants that nothing else reads.
struct Projection {
  Node* product;
  const Tensor* weight;
  const Tensor* bias;  ///< Null for none.
  Value* result;

  int64_t columns() const { return weight->shape()[1]; }
};

/// Looks through views and rotations.
std::optional<Projection> ProjectionBehind(Value* value) {
  using namespace graph::pattern;
  for (int steps_left = 8;
       steps_left > 0 && value != nullptr && value->producer != nullptr && value->producer->is_built_in;
       --steps_left) {
    const runtime::RoutineRow* routine = value->producer->routine();
    if ((routine == nullptr || !routine->is_view) && value->producer->source.op_type != "RotaryEmbedding")
      break;
    value = value->producer->input(0);
  }
  Value* product = nullptr;
  Value* x = nullptr;
  Value* weight = nullptr;
  Value* bias = nullptr;
  const auto multiplied = Named(product, Op("MatMul", Any(x), Any(weight)));
  if (!multiplied(value) &&
      !(Commutative("Add", multiplied, Any(bias))(value) && product->only_reader() != nullptr))
    return std::nullopt;
  const Tensor* matrix = weight->facts.constant();
  if (value->is_output || matrix == nullptr || matrix->shape().size() != 2 ||
      weight->only_reader() == nullptr || matrix->element_type() != x->facts.element_type)
    return std::nullopt;
  const Tensor* row = bias != nullptr ? bias->facts.constant() : nullptr;
  if (bias != nullptr && (row == nullptr || row->shape() != Shape{matrix->shape()[1]} ||
                          row->element_type() != matrix->element_type()))
    return std::nullopt;
  return Projection{product->producer, matrix, row, value};
}

/// Replaces projections of one input. `first` is the earliest of their products.
void Join(Editor& editor, const std::vector<Projection>& projections, Node& first) {
  const int32_t type = projections[0].weight->element_type();
  const Tensor zero = runtime::Zero(type);
  Shape widths;
  std::vector<runtime::TensorView> weights;
  std::deque<runtime::Window> zeros;
  std::vector<runtime::TensorView> biases;
  int64_t total = 0;
  for (const Projection& part : projections) {
    total += widths.emplace_back(part.columns());
    weights.push_back(part.weight->view());
    biases.push_back(part.bias != nullptr ? part.bias->view()
                                          : zeros.emplace_back(zero.view()).Repeat(0, part.columns()).view());
  }
  const auto joined = [&](const std::vector<runtime::TensorView>& parts, Shape shape) {
    Tensor whole(type, std::move(shape));
    runtime::JoinInto(parts, whole.shape().size() - 1, false, whole.view());
    return editor.Constant(first, std::move(whole));
  };
  Value* all = editor.Emit(first, {"MatMul", first.opset},
                           {first.inputs[0], joined(weights, {weights[0].dims[0], total})});
  if (zeros.size() < projections.size()) all = editor.Emit(first, kAdd, {all, joined(biases, {total})});
  const std::vector<Value*> parts = editor.EmitMany(
      first, kSplit, {all, editor.Constant(first, ListOf(widths))}, {{"axis", int64_t{-1}}}, widths.size());
  for (size_t index = 0; index < parts.size(); ++index)
    editor.Replace(*projections[index].result, *parts[index]);
}

}  // namespace

/// Attention(x a, x b, x c) = Attention(split(x concat(a, b, c)))
Rule JoinProjections() {
  return [order = std::unordered_map<const Node*, size_t>()](Editor& editor, Node& node) mutable -> Verdict {
    if (node.Is("MatMul")) order.emplace(&node, order.size());
    if (!node.is_built_in || node.source.op_type != "Attention") return {};
    std::vector<Projection> found;
    // From V back, as K and V may share an input that Q lacks.
    for (size_t input = 3; input-- > 0;) {
      const std::optional<Projection> next = ProjectionBehind(node.input(input));
      if (!next || !order.contains(next->product) || next->product->graph != node.graph ||
          std::ranges::count(found, next->product, &Projection::product) > 0)
        continue;
      if (found.empty() || (found[0].product->inputs[0] == next->product->inputs[0] &&
                            found[0].weight->shape()[0] == next->weight->shape()[0]))
        found.insert(found.begin(), *next);
    }
    if (found.size() < 2) return {};
    const int32_t type = found[0].weight->element_type();
    if (!Editor::Offers(kSplit, type) || !Editor::Offers(kAdd, type)) return LeftAlone(kNoKernel);
    Join(editor, found, *std::ranges::min(found, {}, [&](const Projection& item) {
                           return order.at(item.product);
                         }).product);
    return Changed("had the products before it joined");
  };
}

}  // namespace opweave::passes
