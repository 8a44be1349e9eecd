#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

/// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

std::optional<Cubic> Times(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (i + j < product.size()) product[i + j] += a[i] * b[j];
      if (i + j >= product.size() && a[i] * b[j] != 0) return std::nullopt;
    }
  }
  return product;
}

/// A value as a polynomial in x, if a few steps make it one of the same shape.
std::optional<Cubic> AsCubic(const Value* value, const Value* x, int steps_left = 5) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<double> number = graph::NumberIn(value))
    return KeepsRank(value, x) ? std::optional(Cubic{*number}) : std::nullopt;
  const Node* node = value != nullptr ? value->producer : nullptr;
  if (node == nullptr || steps_left == 0 ||
      !(node->Is("Add") || node->Is("Mul") || node->Is("Div") || node->Is("Pow")))
    return std::nullopt;
  std::optional<Cubic> a = AsCubic(node->input(0), x, steps_left - 1);
  const std::optional<Cubic> b = AsCubic(node->input(1), x, steps_left - 1);
  if (!a || !b) return std::nullopt;
  if (node->Is("Mul")) return Times(*a, *b);
  if (node->Is("Add")) {
    std::ranges::transform(*a, *b, a->begin(), std::plus());
    return a;
  }
  const std::optional<double> number = graph::NumberIn(node->input(1));
  if (node->Is("Div")) return number ? Times(*a, Cubic{1 / *number}) : std::nullopt;
  const std::optional<Cubic> square = Times(*a, *a);
  if (number == 2) return square;
  return square && number == 3 ? Times(*square, *a) : std::nullopt;
}

/// A tree of products, flattened.
struct Product {
  void Multiply(Value* value, int steps_left, bool is_root = false) {
    const bool opens = value != nullptr && steps_left > 0 && (is_root || value->only_reader() != nullptr);
    const Node* division = opens ? graph::ProducerIf(value, "Div") : nullptr;
    if (const std::optional<double> number = graph::NumberIn(value)) {
      coefficient *= *number;
      constants.push_back(value);
    } else if (const Node* node = opens ? graph::ProducerIf(value, "Mul") : nullptr) {
      for (Value* input : node->inputs) Multiply(input, steps_left - 1);
    } else if (const std::optional<double> divisor =
                   graph::NumberIn(division != nullptr ? division->input(1) : nullptr)) {
      coefficient /= *divisor;
      constants.push_back(division->input(1));
      Multiply(division->input(0), steps_left - 1);
    } else {
      factors.push_back(value);
    }
  }

  double coefficient = 1;
  std::vector<Value*> constants;
  std::vector<Value*> factors;
};

/// Models write the constants to six digits or so, and then round them to their type.
bool IsAbout(const Cubic& given, const Cubic& exact, int32_t type) {
  const double tolerance = type == runtime::kBfloat16 ? 1e-2 : (type == runtime::kFloat16 ? 1.5e-3 : 5e-6);
  return std::ranges::equal(given, exact,
                            [tolerance](double a, double b) { return std::abs(a - b) <= tolerance * b; });
}

}  // namespace

/// x (1 + erf(x / sqrt 2)) / 2                         = Gelu(x)
/// x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2   = Gelu(x, approximate = tanh)
Verdict FuseGelu(Editor& editor, Node& node) {
  using namespace graph::pattern;
  if (!(node.Is("Mul") || node.Is("Div")) || node.outputs[0] == nullptr) return {};
  Product product;
  product.Multiply(node.outputs[0], 2, true);
  if (product.factors.size() != 2 || product.constants.empty()) return {};
  Value* one = nullptr;
  Value* curve = nullptr;
  Value* argument = nullptr;
  const auto rising = Commutative("Add", Number(1, one),
                                  Named(curve, OneOf(Op("Erf", Any(argument)), Op("Tanh", Any(argument)))));
  const bool curve_is_first = rising(product.factors[0]);
  Value* x = product.factors[curve_is_first ? 1 : 0];
  if ((!curve_is_first && !rising(product.factors[1])) || x == nullptr) return {};

  if (product.coefficient != 0.5) return LeftAlone("the product is not halved");
  product.constants.push_back(one);
  if (!std::ranges::all_of(product.constants, [x](const Value* constant) { return KeepsRank(constant, x); }))
    return LeftAlone(kRaisesRank);
  const bool is_tanh = curve->producer->Is("Tanh");
  const double slope = std::sqrt(2 / std::numbers::pi);
  const std::optional<Cubic> given = AsCubic(argument, x);
  if (!given ||
      !IsAbout(*given, is_tanh ? Cubic{0, slope, 0, slope * 0.044715} : Cubic{0, 1 / std::numbers::sqrt2},
               x->facts.element_type))
    return LeftAlone("the argument of the curve is not that of Gelu");
  constexpr Operator kGelu{"Gelu", 20};
  if (!Editor::Offers(kGelu, x->facts.element_type)) return LeftAlone(kNoKernel);
  editor.Redefine(node, kGelu, {x}, {{"approximate", is_tanh ? "tanh" : "none"}});
  return Changed("became a Gelu");
}

}  // namespace opweave::passes
