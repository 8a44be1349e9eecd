// QuantizeLinear(operator(DequantizeLinear(x), ...)) means integer arithmetic on x.
#include <algorithm>
#include <cmath>

#include "opweave/base/window.h"
#include "opweave/passes/quantized.h"

namespace opweave::passes {
namespace {

/// A tensor of int8 or uint8 codes with a constant scale and zero point, as a QuantizeLinear gives it or a
/// DequantizeLinear takes it.
struct Quantized {
  bool is_per_tensor() const { return ConstantFloats(scale).size() == 1; }
  float first_scale() const { return ConstantFloats(scale)[0]; }
  double first_zero() const { return zero != nullptr ? graph::NumberIn(zero).value_or(NAN) : 0; }
  int32_t type() const { return codes->facts.element_type; }

  Value* codes;
  Value* scale;
  Value* zero;
  int64_t axis;
};

std::optional<Quantized> QuantizedOperandOf(const Node* node, bool is_output) {
  if (node == nullptr || node->outputs[0] == nullptr || node->input(0) == nullptr) return std::nullopt;
  const Quantized bytes{is_output ? node->outputs[0] : node->inputs[0], node->input(1), node->input(2),
                        node->Attribute("axis").integer};
  const Value* real = is_output ? node->inputs[0] : node->outputs[0];
  const std::span<const float> scales = ConstantFloats(bytes.scale);
  const auto is_usable = [](float scale) { return scale > 0 && std::isfinite(scale); };
  if ((bytes.type() != runtime::kUint8 && bytes.type() != runtime::kInt8) ||
      real->facts.element_type != runtime::kFloat32 || scales.empty() ||
      !std::ranges::all_of(scales, is_usable) || bytes.scale->facts.rank() > 1 ||
      node->Attribute("block_size").integer != 0 ||
      (bytes.zero != nullptr &&
       (bytes.zero->facts.constant() == nullptr || bytes.zero->facts.elements.size() != std::ssize(scales))))
    return std::nullopt;
  return bytes;
}

std::optional<Quantized> SourceOf(const Value* value) {
  return QuantizedOperandOf(graph::ProducerIf(value, "DequantizeLinear"), false);
}

std::optional<Quantized> PerTensor(const std::optional<Quantized>& bytes) {
  return bytes && bytes->is_per_tensor() ? bytes : std::nullopt;
}

/// Weights with one scale, or with one for each place along this axis.
std::optional<Quantized> WeightsOf(const Value* value, int64_t axis) {
  const std::optional<Quantized> bytes = SourceOf(value);
  if (!bytes || bytes->is_per_tensor()) return bytes;
  const int64_t rank = bytes->codes->facts.rank();
  return rank >= 2 && (bytes->axis + rank) % rank == (axis + rank) % rank ? bytes : std::nullopt;
}

/// The int32 list behind a dequantised bias, if its scale is that of the product's accumulators; or null.
Value* AccumulatorBias(const Value* value, const Quantized& x, const Quantized& weights) {
  const Node* node = graph::ProducerIf(value, "DequantizeLinear");
  if (node == nullptr || node->inputs[0]->facts.element_type != runtime::kInt32 ||
      node->inputs[0]->facts.rank() != 1 || node->Attribute("block_size").integer != 0)
    return nullptr;
  const std::span<const float> own = ConstantFloats(node->input(1));
  const std::span<const float> of_weights = ConstantFloats(weights.scale);
  const Tensor* zeros = node->input(2) != nullptr ? node->inputs[2]->facts.constant() : nullptr;
  if (own.empty() || (node->input(2) != nullptr &&
                      (zeros == nullptr ||
                       std::ranges::count(graph::IntegersOf(zeros).value_or(Shape()), 0) != zeros->size())))
    return nullptr;
  for (size_t index = 0; index < std::max(own.size(), of_weights.size()); ++index) {
    const float expected = x.first_scale() * of_weights[index % of_weights.size()];
    if (!(std::abs(own[index % own.size()] - expected) <= 1e-6F * expected)) return nullptr;
  }
  return node->inputs[0];
}

/// Whether quantising saturates wherever this Relu or Clip would act.
bool IsWithinRange(const Node& node, const Quantized& y) {
  if (!node.Is("Relu") && !node.Is("Clip")) return false;
  const double least = y.type() == runtime::kInt8 ? -128 : 0;
  const auto code_of = [&](std::optional<float> bound) {
    return std::nearbyint(bound.value_or(NAN) / y.first_scale()) + y.first_zero();
  };
  return node.Is("Relu")
             ? code_of(0) <= least
             : code_of(BoundOfClip(node, 1)) <= least && code_of(BoundOfClip(node, 2)) >= least + 255;
}

/// Builds the node that computes the result of `last` from the bytes behind `node`.
class IntegerForm {
 public:
  IntegerForm(Editor& editor, const Node& node, Node& last, const std::optional<Quantized>& y)
      : editor_(editor), node_(node), last_(last), y_(y) {}

  Verdict Make() {
    const std::optional<Quantized> x = PerTensor(SourceOf(node_.input(0)));
    if (!x) return {};
    if (node_.Is("Conv") || node_.Is("MatMul") || node_.Is("Gemm")) return MakeProduct(*x);
    if (!y_ || x->type() != y_->type()) return {};
    const runtime::RoutineRow* routine = node_.routine();
    if (node_.Is("MaxPool") || (routine != nullptr && routine->is_view)) return MoveBytes(*x, *y_);
    if (node_.Is("Concat")) Append(*y_, false);
    const bool is_unary = node_.Is("Sigmoid") || node_.Is("LeakyRelu") || node_.Is("Softmax") ||
                          node_.Is("AveragePool") || node_.Is("GlobalAveragePool");
    if (!is_unary && !node_.Is("Add") && !node_.Is("Mul") && !node_.Is("Concat")) return {};
    for (const Value* input : node_.inputs) {
      const std::optional<Quantized> bytes = PerTensor(SourceOf(input));
      if (!bytes || bytes->type() != y_->type())
        return LeftAlone("not all of its inputs are bytes of one type, with one scale each");
      Append(*bytes);
    }
    if (!node_.Is("Concat")) Append(*y_, false);
    runtime::Attributes attributes = node_.source.attributes;
    if (node_.Is("Softmax")) attributes = {{"opset", node_.opset}, {"axis", node_.Attribute("axis").integer}};
    return Become({("QLinear" + node_.source.op_type).c_str(), 1, kMicrosoftDomain}, std::move(attributes));
  }

 private:
  Verdict MakeProduct(const Quantized& x) {
    const bool is_gemm = node_.Is("Gemm");
    const bool has_outputs_first = node_.Is("Conv") || (is_gemm && node_.Attribute("transB").integer != 0);
    const std::optional<Quantized> weights = WeightsOf(node_.input(1), has_outputs_first ? 0 : -1);
    if (!weights || (node_.Is("Conv") && !y_)) return {};
    Value* bias = AccumulatorBias(node_.input(2), x, *weights);
    if (node_.input(2) != nullptr && (bias == nullptr || (is_gemm && (node_.Attribute("alpha").real != 1 ||
                                                                      node_.Attribute("beta").real != 1))))
      return LeftAlone("its bias is not a list of int32 with the scale of its totals");
    Append(x);
    Append(*weights);
    if (is_gemm) inputs_.push_back(bias);
    if (y_) Append(*y_, false);
    runtime::Attributes attributes = node_.source.attributes;
    attributes.erase("beta");
    if (is_gemm)
      return x.codes->facts.rank() == 2 ? Become({"QGemm", 1, kMicrosoftDomain}, std::move(attributes))
                                        : Verdict();
    if (node_.Is("Conv")) inputs_.push_back(bias);
    if (y_) return Become({node_.Is("Conv") ? "QLinearConv" : "QLinearMatMul", 21}, std::move(attributes));
    inputs_ = {inputs_[0], inputs_[3], inputs_[1], inputs_[4], inputs_[2], inputs_[5]};
    return Become({"MatMulIntegerToFloat", 1, kMicrosoftDomain}, {});
  }

  Verdict MoveBytes(const Quantized& x, const Quantized& y) {
    if (x.first_scale() != y.first_scale() || x.first_zero() != y.first_zero())
      return LeftAlone("its input and its output have different scales");
    inputs_ = node_.inputs;
    inputs_[0] = x.codes;
    Operator same = OperatorOf(node_);
    if (node_.Is("MaxPool")) same.opset = 12;
    return Become(same, node_.source.attributes);
  }

  /// One scale becomes a scalar, so that it cannot raise a rank.
  void Append(const Quantized& bytes, bool with_codes = true) {
    if (with_codes) inputs_.push_back(bytes.codes);
    for (Value* part : {bytes.scale, bytes.zero}) {
      if (part == nullptr) {
        inputs_.push_back(editor_.Constant(last_, runtime::Zero(bytes.type())));
      } else {
        inputs_.push_back(bytes.is_per_tensor() && part->facts.rank() > 0
                              ? editor_.Constant(last_, part->facts.elements.Reshaped({}))
                              : part);
      }
    }
  }

  Verdict Become(const Operator& op, runtime::Attributes attributes) {
    if (!Editor::Offers(op, (y_ && node_.Is("Concat") ? y_->codes : inputs_[0])->facts.element_type))
      return LeftAlone(kNoKernel);
    editor_.Redefine(last_, op, inputs_, std::move(attributes), &node_);
    return Changed("became an operator on integers");
  }

  Editor& editor_;
  const Node& node_;
  Node& last_;
  std::optional<Quantized> y_;
  std::vector<Value*> inputs_;
};

bool HasOneResult(const Node* node) {
  return node != nullptr && node->is_built_in && node->spec() != nullptr && node->outputs.size() == 1 &&
         node->outputs[0] != nullptr;
}

}  // namespace

/// x86-64 multiplies unsigned bytes by signed ones. So int8 codes that are only dequantised again become
/// uint8, with zero points that are 128 more.
Verdict MakeCodesUnsigned(Editor& editor, Node& node) {
  const auto codes = node.Is("QuantizeLinear") ? PerTensor(QuantizedOperandOf(&node, true)) : std::nullopt;
  if (!codes || codes->type() != runtime::kInt8 || codes->codes->is_output ||
      codes->codes->facts.constant() != nullptr)
    return {};
  std::vector<std::pair<Node*, Quantized>> readers;
  for (const graph::Use& use : codes->codes->uses) {
    const auto read =
        use.node->Is("DequantizeLinear") ? PerTensor(QuantizedOperandOf(use.node, false)) : std::nullopt;
    if (!read || use.input != 0) return {};
    readers.emplace_back(use.node, *read);
  }
  if (readers.empty() || !Editor::Offers(OperatorOf(*readers[0].first), runtime::kUint8)) return {};
  const auto inputs_of = [&](const Node& reader, Value* first, const Quantized& bytes) {
    const auto zero = static_cast<uint8_t>(bytes.first_zero() + 128);
    return std::vector{
        first, bytes.scale,
        editor.Constant(reader, Tensor::From<uint8_t>(*bytes.scale->facts.shape, std::array{zero}))};
  };
  runtime::Attributes attributes = node.source.attributes;
  attributes.erase("output_dtype");
  Value* unsigned_codes =
      editor.Emit(node, OperatorOf(node), inputs_of(node, node.inputs[0], *codes), std::move(attributes));
  unsigned_codes->producer->source.name = std::exchange(node.source.name, {});
  for (const auto& [reader, read] : readers)
    editor.Redefine(*reader, OperatorOf(*reader), inputs_of(*reader, unsigned_codes, read),
                    reader->source.attributes);
  return Changed("gives unsigned codes");
}

/// QuantizeLinear(f(DequantizeLinear(x), ...)) = the integer form of f, such as QLinearConv(x, ...)
Verdict ComputeInIntegers(Editor& editor, Node& node) {
  const std::optional<Quantized> y = node.Is("QuantizeLinear") && node.Attribute("precision").integer == 0
                                         ? PerTensor(QuantizedOperandOf(&node, true))
                                         : std::nullopt;
  const Node* producer = y ? SoleProducerFor(node, node.inputs[0]) : nullptr;
  if (!y || !HasOneResult(producer)) return {};
  if (IsWithinRange(*producer, *y)) producer = SoleProducerFor(*producer, producer->inputs[0]);
  return HasOneResult(producer) ? IntegerForm(editor, *producer, node, y).Make() : Verdict();
}

/// MatMul(DequantizeLinear(a), DequantizeLinear(b)) = MatMulIntegerToFloat(a, b), and Gemm likewise = QGemm
Verdict MultiplyInIntegers(Editor& editor, Node& node) {
  return HasOneResult(&node) ? IntegerForm(editor, node, node, std::nullopt).Make() : Verdict();
}

/// Cast(MatMulInteger(a, b)) * (a_scale * b_scale) = MatMulIntegerToFloat(a, b, a_scale, b_scale)
Verdict FuseIntegerScales(Editor& editor, Node& node) {
  using namespace graph::pattern;
  Value* accumulators = nullptr;
  Value* cast = nullptr;
  Value* scales[2] = {};
  if (!HasKnownResult(&node) || node.outputs[0]->facts.element_type != runtime::kFloat32 ||
      !Commutative("Mul", Named(cast, Op("Cast", Named(accumulators, Op("MatMulInteger")))),
                   Op("Mul", Any(scales[0]), Any(scales[1])))(node.outputs[0]) ||
      accumulators->only_reader() == nullptr || cast->only_reader() == nullptr)
    return {};
  if (scales[0]->facts.rank() != 0) std::swap(scales[0], scales[1]);
  const Shape shape = accumulators->facts.shape.value_or(Shape());
  const Node& product = *accumulators->producer;
  if (scales[0]->facts.rank() != 0 || shape.empty() || product.inputs[1]->facts.rank() != 2 ||
      (scales[1]->facts.rank() != 0 && scales[1]->facts.shape != Shape{1} &&
       scales[1]->facts.shape != Shape{shape.back()}))
    return LeftAlone("its scales are not known to be one number, and one for each column at most");
  constexpr Operator kToFloat{"MatMulIntegerToFloat", 1, kMicrosoftDomain};
  if (!Editor::Offers(kToFloat, product.inputs[0]->facts.element_type)) return LeftAlone(kNoKernel);
  editor.Redefine(
      node, kToFloat,
      {product.inputs[0], product.inputs[1], scales[0], scales[1], product.input(2), product.input(3)}, {},
      &product);
  return Changed("became the scale of the integer product before it");
}

}  // namespace opweave::passes
