#include <algorithm>
#include <cmath>

#include "opweave/passes/attention_operands.h"

namespace opweave::passes {
namespace {

constexpr Operator kAttention{"Attention", 1, kOwnDomain};
constexpr Operator kNot{"Not", 1};

bool IsBetweenFloats(const Node* cast) {
  return cast != nullptr && cast->outputs[0] != nullptr &&
         runtime::IsFloatType(cast->inputs[0]->facts.element_type) &&
         runtime::IsFloatType(cast->outputs[0]->facts.element_type);
}

/// Narrower scores may overflow, which hides keys that the kernel would see.
bool Widens(const Node* cast) {
  return IsBetweenFloats(cast) && runtime::ElementSize(cast->outputs[0]->facts.element_type) >
                                      runtime::ElementSize(cast->inputs[0]->facts.element_type);
}

/// One step from the scaled product to the softmax.
struct Masking {
  const Node* node;
  size_t scores;  ///< Its input that leads to the product.
};

/// Follows Add and Where nodes back to the first product, which it returns. Those nearest to it come first.
const Node* FindProduct(Value* scores, std::vector<Masking>& steps, double& scale, int steps_left = 3) {
  double own_scale = 1;
  if (const Node* product = graph::ProducerIf(Unscaled(scores, own_scale), "MatMul")) {
    scale = own_scale;
    return product;
  }
  const Node* node = scores != nullptr ? scores->producer : nullptr;
  if (node == nullptr || steps_left == 0 || !(node->Is("Add") || node->Is("Where"))) return nullptr;
  for (size_t input = node->inputs.size() - 2; input < node->inputs.size(); ++input) {
    if (const Node* product = FindProduct(node->inputs[input], steps, scale, steps_left - 1)) {
      steps.push_back({node, input});
      return product;
    }
  }
  return nullptr;
}

/// The path from the softmax to the product with V, through any casts and a guard against NaN.
struct Weighting {
  explicit Weighting(const Node& softmax) {
    using namespace graph::pattern;
    Value* weights = softmax.outputs[0];
    const auto skip_cast = [&] {
      if (const Node* cast = graph::ReaderIf(weights, "Cast"); IsBetweenFloats(cast))
        weights = cast->outputs[0];
    };
    skip_cast();
    for (size_t use = 0; use < 2 && weights->uses.size() == 2 && !weights->is_output && !has_nan_guard;
         ++use) {
      const Node& guard = *weights->uses[use].node;
      Value* zero = nullptr;
      has_nan_guard =
          guard.Is("Where") && guard.graph == softmax.graph &&
          Op("Where", Op("IsNaN", Same(weights)), Number(0, zero), Same(weights))(guard.outputs[0]) &&
          KeepsRank(zero, weights);
      if (has_nan_guard) weights = guard.outputs[0];
    }
    skip_cast();
    Node* reader = graph::ReaderIf(weights, "MatMul");
    if (reader != nullptr && reader->inputs[0] == weights) product = reader;
  }

  bool has_nan_guard = false;
  Node* product = nullptr;
};

/// Why a step cannot be part of one mask, or null if it can.
const char* ObstacleIn(const Masking& step) {
  for (size_t input = 0; input < step.node->inputs.size(); ++input) {
    const Value* value = step.node->inputs[input];
    if (input != step.scores && (value == nullptr || value->facts.rank() < 0 || value->facts.rank() > 4))
      return "a mask may have over four axes";
  }
  // Adding a score to such a number changes nothing, so replacing scores by it is an additive mask.
  constexpr double kSwallowsScores = -1e30;
  if (step.node->Is("Where") &&
      !(graph::NumberIn(step.node->inputs[3 - step.scores]).value_or(0) <= kSwallowsScores))
    return "scores are replaced by something other than a constant of -1e30 or less";
  return nullptr;
}

Value* EmitMask(Editor& editor, Node& before, const std::vector<Masking>& steps, int32_t type) {
  Value* total = nullptr;
  for (const auto& [node, scores] : steps) {
    if (node->Is("Add")) {
      Value* addend = node->inputs[1 - scores];
      total = total != nullptr ? editor.Emit(before, kAdd, {total, addend}) : addend;
      continue;
    }
    std::vector inputs = node->inputs;
    const Value* fill = inputs[3 - scores];
    if (steps.size() == 1 && std::isinf(graph::NumberIn(fill).value_or(0)) && KeepsRank(fill, inputs[0]) &&
        Editor::Offers(kNot, runtime::kBool))
      return scores == 1 ? inputs[0] : editor.Emit(before, kNot, {inputs[0]});
    inputs[scores] = total != nullptr ? total : editor.Constant(before, Scalar(type, 0));
    total = editor.Emit(before, {"Where", node->opset}, inputs);
  }
  return total;
}

/// Whether only the softmax needs what lies between the product and it.
bool FeedsOnlySoftmax(const Node& product, const Node& softmax) {
  for (const Node* node = &product; node != &softmax; node = node->outputs[0]->only_reader()) {
    if (node == nullptr || node->graph != softmax.graph) return false;
  }
  return true;
}

}  // namespace

/// guard(softmax(scale q k^T + masks)) v = ai.opweave.Attention(q, k, v, mask)
/// That operator broadcasts as the nodes do, so only the ranks need to be known.
Verdict FuseAttention(Editor& editor, Node& node) {
  if (!node.Is("Softmax") || node.input(0) == nullptr || node.outputs[0] == nullptr) return {};
  const Node* widening = graph::ProducerIf(node.inputs[0], "Cast");
  std::vector<Masking> masks;
  double scale = 1;
  const Node* product = FindProduct(Widens(widening) ? widening->inputs[0] : node.inputs[0], masks, scale);
  if (product == nullptr || product->input(0) == nullptr || product->input(1) == nullptr) return {};
  const Weighting weighting(node);
  if (weighting.product == nullptr || weighting.product->input(1) == nullptr)
    return LeftAlone("something other than a product with V needs the weights");
  if (!FeedsOnlySoftmax(*product, node)) return LeftAlone("something else needs the scores");
  if (!IsLastAxis(node.Attribute("axis").integer, node.inputs[0]))
    return LeftAlone("the softmax is not over the keys");

  Value* q = Unscaled(product->inputs[0], scale);
  Value* transposed_k = Unscaled(product->inputs[1], scale);
  Value* k = Untransposed(transposed_k);
  if (k != nullptr) k = Unscaled(k, scale);
  Value* v = weighting.product->inputs[1];
  const int32_t type = q->facts.element_type;
  for (const Value* operand : {q, transposed_k, v}) {
    if (operand->facts.rank() < 2 || operand->facts.rank() > 4)
      return LeftAlone("Q, K and V are not sure to have two to four axes");
    if (operand->facts.element_type != type) return LeftAlone("Q, K and V differ in type");
  }
  for (const Masking& step : masks) {
    if (const char* obstacle = ObstacleIn(step)) return LeftAlone(obstacle);
  }
  if (!std::isnormal(static_cast<float>(scale)))
    return LeftAlone("the scale is 0, or beyond the range of float32");
  const bool can_add = masks.size() < 2 || Editor::Offers(kAdd, type);
  if (!Editor::Offers(kAttention, type) || (k == nullptr && !Editor::Offers(kTranspose, type)) || !can_add)
    return LeftAlone(kNoKernel);

  Node& last = *weighting.product;
  if (k == nullptr) {
    Shape order = FirstAxes(transposed_k->facts.rank());
    std::swap(order[order.size() - 2], order.back());
    k = editor.Emit(last, kTranspose, {transposed_k}, {{"perm", order}});
  }
  const RepeatedHeads keys(editor.symbols(), k);
  const RepeatedHeads values(editor.symbols(), v);
  const int64_t repeats = keys.repeats == values.repeats ? keys.repeats : 1;
  std::vector inputs = {q, repeats > 1 ? keys.Source(editor, last) : k,
                        repeats > 1 ? values.Source(editor, last) : v};
  if (!masks.empty()) inputs.push_back(EmitMask(editor, last, masks, type));
  editor.Redefine(last, kAttention, inputs,
                  {{"scale", static_cast<float>(scale)},
                   {"repeats", repeats},
                   {"nan_to_zero", int64_t{weighting.has_nan_guard}}});
  return Changed("became part of an Attention");
}

}  // namespace opweave::passes
