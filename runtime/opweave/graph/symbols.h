// Lengths that only a run will know, and the arithmetic that can be done on them before it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "opweave/op/dims.h"

namespace opweave::graph {

/// A length is a number or a symbol, as op/dims.h describes. Equal products get one symbol.
class Symbols {
 public:
  /// A new symbol. It stays unnamed if another has that name already.
  int64_t Fresh(const std::string& name = {});
  int64_t Product(runtime::Dims lengths);
  /// Nothing unless the divisor is sure to be a factor.
  std::optional<int64_t> Quotient(int64_t length, int64_t divisor);
  /// `length`, unless that is 0, and then `other`.
  int64_t IfZeroThen(int64_t length, int64_t other);

  /// Such as "12", "batch" or "batch*tokens".
  std::string Text(int64_t length) const;

 private:
  /// A coefficient, and sorted symbols that are no products.
  using Monomial = std::pair<int64_t, std::vector<int64_t>>;
  struct Entry {
    Monomial value;
    std::string name;
  };

  const Entry& EntryOf(int64_t symbol) const { return entries_[ops::kUnknown - 1 - symbol]; }
  Monomial Expanded(int64_t length) const;
  int64_t Interned(Monomial value);

  std::vector<Entry> entries_;
  std::map<Monomial, int64_t> products_;
  std::map<std::pair<int64_t, int64_t>, int64_t> alternatives_;
  std::map<std::string, int64_t> named_;
};

// A tensor of int64 that holds lengths writes each symbol as a number from a range that no shape or index
// comes near. Kernels that only move elements can then run on it.

inline constexpr int64_t kSymbolCodes = -(int64_t{1} << 62);
constexpr bool IsSymbolCode(int64_t element) {
  return element < kSymbolCodes && element > kSymbolCodes - (int64_t{1} << 32);
}
/// ops::kUnknown gives the code for an element of which nothing is known, not even its sign.
constexpr int64_t AsElement(int64_t length) { return ops::IsKnown(length) ? length : kSymbolCodes + length; }
/// ops::kUnknown for a negative number.
constexpr int64_t AsLength(int64_t element) {
  return IsSymbolCode(element) ? element - kSymbolCodes : std::max(element, ops::kUnknown);
}
inline constexpr int64_t kUnknownElement = AsElement(ops::kUnknown);

}  // namespace opweave::graph
