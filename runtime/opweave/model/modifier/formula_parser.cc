#include "opweave/model/modifier/formula_parser.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "opweave/base/error.h"
#include "opweave/model/modifier/formula_graph.h"

namespace opweave::runtime {
namespace {

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool IsLetter(char letter) {
  return letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// The length of the token that the text starts with.
size_t TokenLength(std::string_view text) {
  size_t length = 1;
  const auto next_is = [&](const auto& holds) { return length < text.size() && holds(text[length]); };
  if (IsDigit(text[0]) || (text[0] == '.' && next_is(IsDigit))) {
    const auto continues = [&](char next) {
      return IsDigit(next) || IsLetter(next) || next == '.' ||
             ((next == '-' || next == '+') && (text[length - 1] | ' ') == 'e');
    };
    while (next_is(continues)) ++length;
  } else if (IsLetter(text[0])) {
    while (next_is(IsLetter) || next_is(IsDigit)) ++length;
  } else if (text[0] == '"' || text[0] == '\'') {
    length = std::min(text.find(text[0], 1), text.size() - 1) + 1;
  } else if (static_cast<unsigned char>(text[0]) >= 0x80) {
    while (next_is([](char next) { return (next & 0xC0) == 0x80; })) ++length;
  } else {
    for (const std::string_view pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!="})
      length += text.starts_with(pair) ? 1 : 0;
  }
  return length;
}

/// Parts of the text. A line's end outside brackets is a token, and an empty one ends the list.
std::vector<std::string_view> Tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  int open = 0;
  while (!text.empty()) {
    if (text[0] == '#') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else if (text[0] == ' ' || text[0] == '\t' || text[0] == '\r' || (text[0] == '\n' && open > 0)) {
      text.remove_prefix(1);
    } else {
      open += (text[0] == '(' || text[0] == '[' ? 1 : 0) - (text[0] == ')' || text[0] == ']' ? 1 : 0);
      text.remove_prefix(tokens.emplace_back(text.substr(0, TokenLength(text))).size());
    }
  }
  tokens.push_back(text);
  return tokens;
}

// Python's precedence, loosest first.
enum Precedence {
  kNone,
  kOr,
  kAnd,
  kNot,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kSign,
  kPower
};

Precedence PrecedenceOf(std::string_view symbol) {
  static const std::map<std::string_view, Precedence> kTable = {
      {"or", kOr},         {"and", kAnd},      {"==", kComparison}, {"!=", kComparison}, {"<", kComparison},
      {"<=", kComparison}, {">", kComparison}, {">=", kComparison}, {"|", kBitOr},       {"^", kBitXor},
      {"&", kBitAnd},      {"<<", kShift},     {">>", kShift},      {"+", kSum},         {"-", kSum},
      {"*", kProduct},     {"/", kProduct},    {"//", kProduct},    {"%", kProduct},     {"**", kPower}};
  const auto found = kTable.find(symbol);
  return found != kTable.end() ? found->second : kNone;
}

template <class T>
std::optional<T> NumberIn(std::string_view token) {
  T number{};
  const auto [end, failure] = std::from_chars(token.data(), token.data() + token.size(), number);
  return failure == std::errc() && end == token.data() + token.size() ? std::optional(number) : std::nullopt;
}

class FormulaParser {
 public:
  FormulaParser(std::string_view text, const std::map<std::string, Tensor>& tensors)
      : text_(text), tokens_(Tokens(text)), graph_(tensors) {}

  Graph Parse() {
    std::optional<Term> result;
    while (!Peek().empty()) {
      if (Accept("\n") || Accept(";")) continue;
      const std::string name(IsLetter(Peek()[0]) && tokens_[next_ + 1] == "=" ? Peek() : "");
      next_ += name.empty() ? 0 : 2;
      result = Expression();
      if (!name.empty()) graph_.Assign(name, *result);
      if (!Peek().empty() && Peek() != "\n" && Peek() != ";")
        Complain(Peek(), "expected an operator, not " + Quoted(Peek()));
    }
    if (!result) Complain(Peek(), "it is empty");
    return At(tokens_[0], [&] { return graph_.Finish(*result); });
  }

 private:
  using Term = FormulaGraph::Term;
  static constexpr int kMaxNesting = 100;

  static std::string Quoted(std::string_view token) {
    if (token.empty() || token == "\n") return token.empty() ? "the end" : "the end of the line";
    return "'" + std::string(token) + "'";
  }

  [[noreturn]] void Complain(std::string_view token, const std::string& message) const {
    const std::string_view before = text_.substr(0, token.data() - text_.data());
    Fail("formula:", std::count(before.begin(), before.end(), '\n') + 1, ":",
         before.size() - before.rfind('\n'), ": ", message);
  }

  template <class Build>
  std::invoke_result_t<Build> At(std::string_view token, const Build& build) const {
    try {
      return build();
    } catch (const Error& error) {
      Complain(token, error.what());
    }
  }

  std::string_view Peek() const { return tokens_[next_]; }
  std::string_view Take() { return Peek().empty() ? Peek() : tokens_[next_++]; }
  bool Accept(std::string_view token) { return Peek() == token && !Take().empty(); }

  void Expect(std::string_view token) {
    if (!Accept(token)) Complain(Peek(), "expected " + Quoted(token) + ", not " + Quoted(Peek()));
  }

  Term Expression() {
    Term value = Operation(kOr);
    const std::string_view token = Peek();
    if (!Accept("if")) return value;
    const Term condition = Operation(kOr);
    Expect("else");
    ++depth_;
    const Term otherwise = Expression();
    --depth_;
    return At(token, [&] { return graph_.Call("where", {condition, value, otherwise}); });
  }

  /// An expression whose operators bind at least this tightly.
  Term Operation(int loosest) {
    if (++depth_ > kMaxNesting) Complain(Peek(), "the expression is nested too deeply");
    Term left = Prefixed();
    std::optional<Term> compared;
    while (PrecedenceOf(Peek()) >= loosest) {
      const std::string_view symbol = Take();
      const Precedence precedence = PrecedenceOf(symbol);
      const Term right = Operation(precedence == kPower ? kSign : precedence + 1);
      // a < b < c means a < b and b < c.
      const bool is_chained = compared && precedence == kComparison;
      left = At(symbol, [&] {
        return is_chained ? graph_.Binary("and", left, graph_.Binary(symbol, *compared, right))
                          : graph_.Binary(symbol, left, right);
      });
      compared = precedence == kComparison ? std::optional(right) : std::nullopt;
    }
    --depth_;
    return left;
  }

  Term Prefixed() {
    const std::string_view token = Take();
    if (token == "-" || token == "+" || token == "~" || token == "not") {
      const Term operand = Operation(token == "not" ? kNot : kSign);
      return At(token, [&] { return graph_.Unary(token, operand); });
    }
    if (token == "(") {
      Term inner = Expression();
      Expect(")");
      return inner;
    }
    if (token.empty() || !IsLetter(token[0])) {
      if (const auto integer = NumberIn<int64_t>(token)) return graph_.Integer(*integer);
      if (const auto real = NumberIn<double>(token)) return graph_.Real(*real);
      Complain(token, "expected a value, not " + Quoted(token));
    }
    if (Accept("(")) return token == "cast" ? CastCall(token) : Call(token);
    if (!Accept("[")) return At(token, [&] { return graph_.Named(std::string(token)); });
    std::vector<Term> indices;
    do {
      indices.push_back(Expression());
    } while (Accept(","));
    Expect("]");
    return At(token, [&] { return graph_.Element(std::string(token), indices); });
  }

  Term CastCall(std::string_view name) {
    const Term value = Expression();
    Expect(",");
    const std::string type(Take());
    Expect(")");
    return At(name, [&] { return graph_.Cast(value, type); });
  }

  Term Call(std::string_view name) {
    std::vector<Term> arguments;
    Attributes attributes;
    while (!Accept(")")) {
      if (!Peek().empty() && tokens_[next_ + 1] == "=") {
        const std::string key(Take());
        Take();
        attributes[key] = Literal();
      } else {
        arguments.push_back(Expression());
      }
      if (Peek() != ")") Expect(",");
    }
    return At(name, [&] { return graph_.Call(std::string(name), arguments, attributes); });
  }

  Attribute Literal() {
    const int sign = Accept("-") ? -1 : 1;
    const std::string_view token = Take();
    if (const auto integer = NumberIn<int64_t>(token)) return sign * *integer;
    if (const auto real = NumberIn<float>(token)) return static_cast<float>(sign) * *real;
    if (token == "True" || token == "False") return int64_t{token == "True" ? 1 : 0};
    if (token.size() < 2 || (token[0] != '"' && token[0] != '\'') || token.back() != token[0])
      Complain(token, "an attribute must be a number, a string, True or False");
    return std::string(token.substr(1, token.size() - 2));
  }

  std::string_view text_;
  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  FormulaGraph graph_;
};

}  // namespace

Graph GraphOfFormula(std::string_view formula, const std::map<std::string, Tensor>& tensors) {
  return FormulaParser(formula, tensors).Parse();
}

}  // namespace opweave::runtime
