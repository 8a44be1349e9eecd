#include "opweave/model/modifier/tile_bounds.h"

#include <algorithm>
#include <map>
#include <string_view>

namespace opweave::runtime {
namespace {

bool IsBoundable(int32_t type) { return type == kInt64 || type == kInt32 || type == kBool; }

Interval RangeOfType(int32_t type) {
  if (type == kBool) return {0, 1};
  return type == kInt32 ? Interval{INT32_MIN, INT32_MAX} : Interval{};
}

int64_t LoadInteger(const std::byte* address, int32_t type) {
  if (type == kBool) return *address != std::byte{0} ? 1 : 0;
  return type == kInt32 ? *reinterpret_cast<const int32_t*>(address)
                        : *reinterpret_cast<const int64_t*>(address);
}

Interval BoolInterval(bool is_always, bool is_never) { return {is_always ? 1 : 0, is_never ? 0 : 1}; }

/// For an operation whose extremes lie at those of its operands. It returns whether it overflows.
template <class Operation>
Interval AtCorners(Interval a, Interval b, const Operation& operation) {
  Interval result{INT64_MAX, INT64_MIN};
  for (const int64_t left : {a.low, a.high}) {
    for (const int64_t right : {b.low, b.high}) {
      int64_t corner = 0;
      if (operation(left, right, &corner)) return {};
      result = {std::min(result.low, corner), std::max(result.high, corner)};
    }
  }
  return result;
}

Interval BoundUnary(IntervalRule rule, Interval a) {
  if (rule == IntervalRule::kSame) return a;
  if (rule == IntervalRule::kNot) return {1 - a.high, 1 - a.low};
  if (a.low == INT64_MIN) return {};
  if (rule == IntervalRule::kNeg) return {-a.high, -a.low};
  return {std::max({a.low, -a.high, int64_t{0}}), std::max(-a.low, a.high)};
}

Interval BoundBinary(IntervalRule rule, Interval a, Interval b) {
  using enum IntervalRule;
  switch (rule) {
    case kSum:
      return AtCorners(a, b,
                       [](int64_t x, int64_t y, int64_t* z) { return __builtin_add_overflow(x, y, z); });
    case kDifference:
      return AtCorners(a, b,
                       [](int64_t x, int64_t y, int64_t* z) { return __builtin_sub_overflow(x, y, z); });
    case kProduct:
      return AtCorners(a, b,
                       [](int64_t x, int64_t y, int64_t* z) { return __builtin_mul_overflow(x, y, z); });
    case kQuotient:
      if (b.low <= 0) return {};
      return {std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
    case kRemainder:
      // It holds for either sign convention.
      return b.low > 0 ? Interval{a.low >= 0 ? 0 : 1 - b.high, b.high - 1} : Interval{};
    case kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case kLess:
      return BoolInterval(a.high < b.low, a.low >= b.high);
    case kLessOrEqual:
      return BoolInterval(a.high <= b.low, a.low > b.high);
    case kGreater:
      return BoolInterval(a.low > b.high, a.high <= b.low);
    case kGreaterOrEqual:
      return BoolInterval(a.low >= b.high, a.high < b.low);
    default:
      return BoolInterval(a.low == b.high && a.high == b.low, a.high < b.low || b.high < a.low);
  }
}

}  // namespace

IntervalRule IntervalRuleOf(const OperatorRow& row, int32_t input_type, int32_t type) {
  using enum IntervalRule;
  // clang-format off
  static const std::map<std::string_view, IntervalRule> kRules = {
      {"Cast", kSame}, {"Not", kNot}, {"Neg", kNeg}, {"Abs", kAbs}, {"Add", kSum}, {"Sub", kDifference},
      {"Mul", kProduct}, {"Div", kQuotient}, {"Mod", kRemainder}, {"Min", kMin}, {"And", kMin},
      {"Max", kMax}, {"Or", kMax}, {"Less", kLess}, {"LessOrEqual", kLessOrEqual}, {"Greater", kGreater},
      {"GreaterOrEqual", kGreaterOrEqual}, {"Equal", kEqual}, {"Where", kWhere}};
  // clang-format on
  const auto found = kRules.find(*row.domains[0] == '\0' ? row.name : "");
  return found != kRules.end() && IsBoundable(input_type) && IsBoundable(type) ? found->second : kNone;
}

IntervalRule IntervalRuleOf(const TileProgram::Term& tensor, const TileGeometry& geometry) {
  if (!IsBoundable(tensor.type) || (tensor.Varies(TileProgram::kQuery) && tensor.Varies(TileProgram::kKey)))
    return IntervalRule::kNone;
  const auto are_sorted = [type = tensor.type](const std::byte* before, const std::byte* after) {
    return LoadInteger(before, type) <= LoadInteger(after, type);
  };
  return AllNeighbours(tensor, geometry, are_sorted) ? IntervalRule::kSorted : IntervalRule::kNone;
}

void TileBounds::Enter(const ScoreTile& block) {
  for (size_t index = 0; index < intervals_.size(); ++index) {
    const TileProgram::Term& term = program_.terms()[index];
    const Interval range = RangeOfType(term.type);
    const Interval found = Bound(term, block);
    // What leaves its type may wrap around to anything.
    intervals_[index] = found.low >= range.low && found.high <= range.high ? found : range;
    is_minus_infinity_[index] = IsMinusInfinity(term, block);
  }
}

Uniformity TileBounds::TruthOf(size_t index) const {
  if (intervals_[index].low != intervals_[index].high) return Uniformity::kUnknown;
  return intervals_[index].low != 0 ? Uniformity::kTrue : Uniformity::kFalse;
}

Interval TileBounds::Bound(const TileProgram::Term& term, const ScoreTile& block) const {
  if (term.rule == IntervalRule::kNone) return {};
  if (term.rule == IntervalRule::kSorted) {
    const int64_t last_query = block.first_query + block.queries - 1;
    return {LoadInteger(term.AddressOf(block, block.first_query, block.first_key), term.type),
            LoadInteger(term.AddressOf(block, last_query, block.first_key + block.keys - 1), term.type)};
  }
  const auto input = [&](size_t place) { return intervals_[term.step.inputs[place]]; };
  if (term.rule == IntervalRule::kWhere) {
    const Interval yes = input(input(0).high != 0 ? 1 : 2);
    const Interval no = input(input(0).low == 0 ? 2 : 1);
    return {std::min(yes.low, no.low), std::max(yes.high, no.high)};
  }
  return term.rule <= IntervalRule::kAbs ? BoundUnary(term.rule, input(0))
                                         : BoundBinary(term.rule, input(0), input(1));
}

bool TileBounds::IsMinusInfinity(const TileProgram::Term& term, const ScoreTile& block) const {
  using Meaning = TileProgram::Term::Meaning;
  const std::vector<size_t>& inputs = term.step.inputs;
  if (term.meaning == Meaning::kSameNumber) return is_minus_infinity_[inputs[0]];
  if (term.meaning == Meaning::kSum) return is_minus_infinity_[inputs[0]] || is_minus_infinity_[inputs[1]];
  if (term.meaning == Meaning::kWhere) {
    const Interval condition = intervals_[inputs[0]];
    return (condition.high == 0 || is_minus_infinity_[inputs[1]]) &&
           (condition.low == 1 || is_minus_infinity_[inputs[2]]);
  }
  return term.kind == TileProgram::Term::Kind::kTensor && IsFloatType(term.type) &&
         !term.Varies(TileProgram::kQuery) && !term.Varies(TileProgram::kKey) &&
         UniformityOf(term.AddressOf(block, 0, 0), term.type, 1, 1, 0) == Uniformity::kMinusInfinity;
}

}  // namespace opweave::runtime
