#include "opweave/graph/symbols.h"

#include <algorithm>
#include <iterator>

namespace opweave::graph {

int64_t Symbols::Fresh(const std::string& name) {
  const int64_t symbol = ops::kUnknown - 1 - std::ssize(entries_);
  const bool is_plain = !name.empty() && name.find_first_of("?*") == std::string::npos;
  entries_.push_back({{1, {symbol}}, is_plain && named_.emplace(name, symbol).second ? name : ""});
  return symbol;
}

Symbols::Monomial Symbols::Expanded(int64_t length) const {
  return ops::IsKnown(length) ? Monomial(length, {}) : EntryOf(length).value;
}

int64_t Symbols::Interned(Monomial value) {
  if (value.first == 0 || value.second.empty()) return value.first;
  if (value.first == 1 && value.second.size() == 1) return value.second[0];
  std::ranges::sort(value.second);
  const auto [found, is_new] = products_.emplace(value, ops::kUnknown - 1 - std::ssize(entries_));
  if (is_new) entries_.push_back({std::move(value), {}});
  return found->second;
}

int64_t Symbols::Product(runtime::Dims lengths) {
  constexpr size_t kMostFactors = 16;
  Monomial product(1, {});
  for (const int64_t length : lengths) {
    if (length == ops::kUnknown) return Fresh();
    const auto [coefficient, factors] = Expanded(length);
    product.second.insert(product.second.end(), factors.begin(), factors.end());
    if (__builtin_mul_overflow(product.first, coefficient, &product.first) ||
        product.second.size() > kMostFactors)
      return Fresh();
  }
  return Interned(std::move(product));
}

std::optional<int64_t> Symbols::Quotient(int64_t length, int64_t divisor) {
  if (length == ops::kUnknown || divisor == ops::kUnknown || divisor == 0) return std::nullopt;
  const Monomial whole = Expanded(length);
  const Monomial part = Expanded(divisor);
  if (whole.first % part.first != 0 || !std::ranges::includes(whole.second, part.second)) return std::nullopt;
  Monomial rest(whole.first / part.first, {});
  std::ranges::set_difference(whole.second, part.second, std::back_inserter(rest.second));
  return Interned(std::move(rest));
}

int64_t Symbols::IfZeroThen(int64_t length, int64_t other) {
  if (ops::IsKnown(length)) return length != 0 ? length : other;
  if (Quotient(other, length)) return length;
  const auto [found, is_new] = alternatives_.try_emplace({length, other});
  if (is_new) found->second = Fresh();
  return found->second;
}

std::string Symbols::Text(int64_t length) const {
  if (ops::IsKnown(length)) return std::to_string(length);
  if (length == ops::kUnknown) return "?";
  const auto& [coefficient, factors] = EntryOf(length).value;
  std::string text = coefficient != 1 ? std::to_string(coefficient) : "";
  for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor) {
    const std::string& name = EntryOf(*factor).name;
    text += (text.empty() ? "" : "*") + (name.empty() ? "?" + std::to_string(ops::kUnknown - *factor) : name);
  }
  return text;
}

}  // namespace opweave::graph
