#include "opweave/model/modifier/formula_graph.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>

#include "opweave/base/error.h"
#include "opweave/base/window.h"
#include "opweave/dispatch/dispatch_table.h"

namespace opweave::runtime {
namespace {

using Kind = FormulaGraph::Kind;
using Term = FormulaGraph::Term;

constexpr const char* kScoresName = "score";
constexpr std::string_view kPositionNames = "bhqk";

/// The ONNX operator of each symbol, function and step of a formula. No other place names one.
const char* OperatorOf(std::string_view primitive) {
  // clang-format off
  static const std::map<std::string_view, const char*> kOperators = {
      {"==", "Equal"}, {"<", "Less"}, {"<=", "LessOrEqual"}, {">", "Greater"}, {">=", "GreaterOrEqual"},
      {"+", "Add"}, {"-", "Sub"}, {"*", "Mul"}, {"/", "Div"}, {"%", "Mod"}, {"**", "Pow"}, {"negate", "Neg"},
      {"and", "And"}, {"or", "Or"}, {"xor", "Xor"}, {"not", "Not"},
      {"&", "BitwiseAnd"}, {"|", "BitwiseOr"}, {"^", "BitwiseXor"}, {"~", "BitwiseNot"}, {"shift", "BitShift"},
      {"where", "Where"}, {"min", "Min"}, {"max", "Max"}, {"abs", "Abs"}, {"pow", "Pow"}, {"fmod", "Mod"},
      {"isnan", "IsNaN"}, {"isinf", "IsInf"}, {"cast", "Cast"}, {"cast like", "CastLike"},
      {"sqrt", "Sqrt"}, {"floor", "Floor"}, {"ceil", "Ceil"}, {"round", "Round"}, {"exp", "Exp"},
      {"expm1", "Expm1"}, {"log", "Log"}, {"log1p", "Log1p"}, {"tanh", "Tanh"}, {"sigmoid", "Sigmoid"},
      {"erf", "Erf"}, {"sin", "Sin"}, {"cos", "Cos"}, {"asin", "Asin"}, {"acos", "Acos"}, {"atan", "Atan"},
      {"erfc", "Erfc"}, {"normcdf", "NormalCdf"}, {"copysign", "CopySign"},
      {"shape", "Shape"}, {"gather", "Gather"}, {"range", "Range"}, {"reshape", "Reshape"}, {"slice", "Slice"},
      {"expand", "Expand"}};
  // clang-format on
  return kOperators.at(primitive);
}

bool IsAmong(std::string_view symbol, std::initializer_list<std::string_view> symbols) {
  return std::ranges::find(symbols, symbol) != symbols.end();
}

/// The functions from one real number to another.
constexpr std::string_view kRealFunctions[] = {"sqrt", "floor", "ceil", "round",   "exp", "expm1",
                                               "log",  "log1p", "tanh", "sigmoid", "erf", "sin",
                                               "cos",  "asin",  "acos", "atan"};

/// The functions of real numbers that ONNX has no operator for, but we have.
struct OwnFunction {
  std::string_view name;
  size_t arguments;
};
constexpr OwnFunction kOwnFunctions[] = {{"erfc", 1}, {"normcdf", 1}, {"copysign", 2}};

void RequireKind(std::string_view what, const Term& term, Kind kind) {
  if (term.kind != kind)
    Fail(what, " must be ", kind == Kind::kBoolean ? "a bool; compare it, as in x != 0" : "a whole number");
}

void RequireArguments(const std::string& function, size_t given, size_t expected) {
  if (given != expected)
    Fail(function, " takes ", expected, expected == 1 ? " argument" : " arguments", ", not ", given);
}

std::vector<std::string> NamesOf(const std::vector<Term>& terms) {
  std::vector<std::string> names(terms.size());
  std::transform(terms.begin(), terms.end(), names.begin(), [](const Term& term) { return term.name; });
  return names;
}

}  // namespace

FormulaGraph::FormulaGraph(const std::map<std::string, Tensor>& tensors) : tensors_(tensors) {
  graph_.inputs = {{kScoresName}};
  names_["score"] = names_["prob"] = {kScoresName, Kind::kReal};
  shape_ = Emit(OperatorOf("shape"), {kScoresName});
  for (const auto& [name, tensor] : tensors) {
    if (names_.contains(name) || (name.size() == 1 && kPositionNames.find(name) != std::string_view::npos))
      Fail("a tensor cannot be called ", name, ", which the formula has already");
    if (tensor.element_type() == kString || tensor.element_type() == kUndefinedType)
      Fail("tensor ", name, " must hold numbers or bools");
  }
}

std::string FormulaGraph::Constant(Tensor tensor) {
  return graph_.initializers
      .emplace("constant " + std::to_string(graph_.initializers.size()), std::move(tensor))
      .first->first;
}

std::string FormulaGraph::Emit(const std::string& op_type, std::vector<std::string> inputs,
                               Attributes attributes, const std::string& domain) {
  std::string name = "step " + std::to_string(graph_.nodes.size());
  graph_.nodes.push_back(
      {op_type, domain, name, std::move(inputs), {name}, std::move(attributes), INT32_MAX});
  return name;
}

Term FormulaGraph::AsReal(const Term& term) {
  return term.kind == Kind::kReal
             ? term
             : Term{Emit(OperatorOf("cast like"), {term.name, kScoresName}), Kind::kReal};
}

Kind FormulaGraph::Unify(std::string_view what, std::span<Term> terms) {
  const auto has = [terms](Kind kind) {
    return std::any_of(terms.begin(), terms.end(), [kind](const Term& term) { return term.kind == kind; });
  };
  if (has(Kind::kBoolean))
    Fail("'", what, "' does not take a bool; turn it into a number with where(condition, 1, 0)");
  if (!has(Kind::kReal)) return Kind::kInteger;
  for (Term& term : terms) term = AsReal(term);
  return Kind::kReal;
}

Term FormulaGraph::Position(int axis) {
  Shape shape(4, 1);
  shape[axis] = -1;
  const std::string length = Emit(OperatorOf("gather"), {shape_, Integer(axis).name});
  return {Emit(OperatorOf("reshape"),
               {Emit(OperatorOf("range"), {Integer(0).name, length, Integer(1).name}), List(shape)}),
          Kind::kInteger, axis};
}

Term FormulaGraph::OfTensorType(const std::string& name, int32_t element_type) {
  if (element_type == kBool) return {name, Kind::kBoolean};
  if (IsFloatType(element_type)) return AsReal({name, Kind::kInteger});
  return {element_type == kInt64 ? name : Emit(OperatorOf("cast"), {name}, {{"to", int64_t{kInt64}}}),
          Kind::kInteger};
}

Term FormulaGraph::Named(const std::string& name) {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  if (const auto found = tensors_.find(name); found != tensors_.end())
    return OfTensorType(Constant(found->second), found->second.element_type());
  if (name.size() == 1 && kPositionNames.find(name) != std::string_view::npos)
    return names_[name] = Position(static_cast<int>(kPositionNames.find(name)));
  if (name == "True" || name == "False")
    return {Constant(Tensor::From<bool>({}, {name == "True"})), Kind::kBoolean};
  if (name == "inf") return Real(std::numeric_limits<double>::infinity());
  if (name == "nan") return Real(std::numeric_limits<double>::quiet_NaN());
  if (name == "pi") return Real(std::numbers::pi);
  Fail("unknown name '", name, "'; there are score, prob, b, h, q, k, inf, nan, pi",
       tensors_.empty() ? "" : ", ", Join(tensors_, [](const auto& tensor) { return tensor.first; }));
}

Term FormulaGraph::Unary(std::string_view symbol, const Term& operand) {
  if (symbol == "~" && operand.kind == Kind::kInteger)
    return {Emit(OperatorOf("~"), {operand.name}), Kind::kInteger};
  if (symbol == "~" || symbol == "not") {
    RequireKind(Concat("the operand of '", symbol, "'"), operand, Kind::kBoolean);
    return {Emit(OperatorOf("not"), {operand.name}), Kind::kBoolean};
  }
  Term number = operand;
  return {symbol == "+" ? operand.name : Emit(OperatorOf("negate"), {operand.name}),
          Unify(symbol, {&number, 1})};
}

Term FormulaGraph::Binary(std::string_view symbol, Term left, Term right) {
  if (symbol == "!=") return Unary("not", Binary("==", std::move(left), std::move(right)));
  Term both[] = {std::move(left), std::move(right)};
  const auto emit = [&](std::string_view primitive, Kind kind, Attributes attributes = {}) {
    return Term{Emit(OperatorOf(primitive), {both[0].name, both[1].name}, std::move(attributes)), kind};
  };
  if (IsAmong(symbol, {"==", "<", "<=", ">", ">="})) {
    if (symbol != "==" || both[0].kind != Kind::kBoolean || both[1].kind != Kind::kBoolean)
      Unify(symbol, both);
    return emit(symbol, Kind::kBoolean);
  }
  if (IsAmong(symbol, {"+", "-", "*", "/", "%", "**"})) return emit(symbol, Unify(symbol, both));

  const bool is_bitwise = IsAmong(symbol, {"&", "|", "^"});
  const bool is_logical = IsAmong(symbol, {"and", "or"}) || (is_bitwise && both[0].kind != Kind::kInteger);
  for (const Term& term : both)
    RequireKind(Concat("an operand of '", symbol, "'"), term, is_logical ? Kind::kBoolean : Kind::kInteger);
  if (is_logical)
    return emit(symbol == "^" ? "xor" : (IsAmong(symbol, {"&", "and"}) ? "and" : "or"), Kind::kBoolean);
  if (is_bitwise) return emit(symbol, Kind::kInteger);
  if (symbol == "//") return Binary("/", Binary("-", both[0], Binary("%", both[0], both[1])), both[1]);
  return emit("shift", Kind::kInteger, {{"direction", symbol == "<<" ? "LEFT" : "RIGHT"}});
}

Term FormulaGraph::Call(const std::string& function, std::vector<Term> arguments,
                        const Attributes& attributes) {
  if (function[0] < 'a' || function[0] > 'z') return CallSpec(function, std::move(arguments), attributes);
  if (!attributes.empty()) Fail(function, " takes no keyword arguments");
  const auto unified = [&](size_t count, size_t first = 0, Attributes settings = {}) {
    RequireArguments(function, arguments.size(), count);
    const Kind kind = Unify(function, std::span(arguments).subspan(first));
    return Term{Emit(OperatorOf(function), NamesOf(arguments), std::move(settings)), kind};
  };
  if (function == "where") {
    RequireArguments(function, arguments.size(), 3);
    RequireKind("the condition", arguments[0], Kind::kBoolean);
    const bool picks_bools = arguments[1].kind == Kind::kBoolean && arguments[2].kind == Kind::kBoolean;
    return picks_bools ? Term{Emit(OperatorOf(function), NamesOf(arguments)), Kind::kBoolean} : unified(3, 1);
  }
  if (function == "min" || function == "max") return unified(std::max<size_t>(arguments.size(), 2));
  if (function == "abs" || function == "pow") return unified(function == "abs" ? 1 : 2);
  if (function == "fmod") return unified(2, 0, {{"fmod", int64_t{1}}});
  if (const auto* own = std::ranges::find(kOwnFunctions, function, &OwnFunction::name);
      own != std::end(kOwnFunctions)) {
    RequireArguments(function, arguments.size(), own->arguments);
    Unify(function, arguments);
    for (Term& argument : arguments) argument = AsReal(argument);
    return {Emit(OperatorOf(function), NamesOf(arguments), {}, "ai.opweave"), Kind::kReal};
  }

  const bool is_test = function == "isnan" || function == "isinf";
  if (!is_test &&
      std::find(std::begin(kRealFunctions), std::end(kRealFunctions), function) == std::end(kRealFunctions)) {
    Fail("unknown function '", function, "'; there are where, min, max, abs, pow, fmod, cast, isnan, isinf, ",
         Join(kRealFunctions, std::identity()), ", ", Join(kOwnFunctions, std::mem_fn(&OwnFunction::name)),
         " and the elementwise operators");
  }
  RequireArguments(function, arguments.size(), 1);
  Unify(function, arguments);
  const std::string real = AsReal(arguments[0]).name;
  return {Emit(OperatorOf(function), {real}), is_test ? Kind::kBoolean : Kind::kReal};
}

/// Every input of the operator that is not a bool is given a real number.
Term FormulaGraph::CallSpec(const std::string& name, std::vector<Term> arguments,
                            const Attributes& attributes) {
  const DispatchEntry* found = nullptr;
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) {
    const bool gives_way =
        found != nullptr && found->origin == Origin::kUser && entry->origin == Origin::kLaterRelease;
    if (entry->name == name && entry->row != nullptr && !gives_way) found = entry;
  }
  const OperatorRow* row = found != nullptr ? found->row : nullptr;
  if (row == nullptr || row->routine != nullptr || row->outputs.size() != 1)
    Fail("there is no elementwise operator '", name, "' with one output");
  for (Term& argument : arguments) argument = argument.kind == Kind::kBoolean ? argument : AsReal(argument);
  const bool gives_bool = std::string_view(row->outputs[0].type) == "bool";
  return {Emit(name, NamesOf(arguments), attributes, row->domains[0]),
          gives_bool ? Kind::kBoolean : Kind::kReal};
}

Term FormulaGraph::Cast(const Term& value, const std::string& type) {
  const int32_t code = ElementTypeFromName(type);
  if (ElementSize(code) == 0 || code == kString) Fail("'", type, "' is not a type of number, or bool");
  return OfTensorType(Emit(OperatorOf("cast"), {value.name}, {{"to", int64_t{code}}}), code);
}

Term FormulaGraph::Element(const std::string& tensor, const std::vector<Term>& indices) {
  const auto found = tensors_.find(tensor);
  if (found == tensors_.end()) Fail("there is no tensor '", tensor, "'");
  const Shape& shape = found->second.shape();
  if (indices.size() != shape.size())
    Fail(tensor, " has shape ", ShapeText(shape), ", so it needs ", shape.size(), " indices, not ",
         indices.size());
  uint32_t positions = 0;
  for (const Term& index : indices) {
    RequireKind("an index", index, Kind::kInteger);
    if (index.position >= 0) positions |= 1U << index.position;
  }
  if (static_cast<size_t>(std::popcount(positions)) == indices.size())
    return AlignedWithScores(found->second, indices);

  // Each index picks its axis's offset from a list, which also wraps it and checks its range.
  Term offset = indices[0];
  for (size_t axis = 0; axis < shape.size() && shape.size() > 1; ++axis) {
    Shape offsets(shape[axis]);
    for (int64_t at = 0; at < shape[axis]; ++at)
      offsets[at] = at * ElementCount(Dims(shape).subspan(axis + 1));
    const Term part{Emit(OperatorOf("gather"), {List(offsets), indices[axis].name}), Kind::kInteger};
    offset = axis == 0 ? part : Binary("+", offset, part);
  }
  const std::string flat = Emit(OperatorOf("reshape"), {Constant(found->second), List({-1})});
  return OfTensorType(Emit(OperatorOf("gather"), {flat, offset.name}), found->second.element_type());
}

/// A tensor that is indexed by distinct positions alone only needs its axes in the order of the scores'.
Term FormulaGraph::AlignedWithScores(const Tensor& tensor, const std::vector<Term>& positions) {
  const Window window(HostView(tensor));
  Shape shape(4, 1);
  Shape strides(4, 0);
  Shape axes;
  for (size_t axis = 0; axis < positions.size(); ++axis) {
    shape[axes.emplace_back(positions[axis].position)] = window.shape()[axis];
    strides[axes.back()] = window.stride(axis);
  }
  const Tensor aligned =
      Tensor::Borrow(tensor.element_type(), shape, tensor.data(), strides, std::make_shared<Tensor>(tensor));
  // It may be longer than the scores.
  return OfTensorType(Emit(OperatorOf("slice"), {Constant(aligned), List({0, 0, 0, 0}), shape_}),
                      tensor.element_type());
}

Graph FormulaGraph::Finish(const Term& result) {
  if (result.kind == Kind::kBoolean)
    Fail("the result is a bool, but must be a number, as in where(q >= k, score, -inf)");
  graph_.outputs = {{Emit(OperatorOf("expand"), {AsReal(result).name, shape_})}};
  return std::move(graph_);
}

}  // namespace opweave::runtime
