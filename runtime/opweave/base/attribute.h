#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// The value of a node's attribute. std::monostate stands for a kind that no operator takes.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, Tensor>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// Matches attributes given by name against an operator's row.
class AttributeBinder {
 public:
  /// Starts from the defaults.
  explicit AttributeBinder(const OperatorRow& row);

  /// Throws for an unknown name, a value of the wrong kind, or two spellings of a name that disagree.
  void Set(std::string_view name, const Attribute& value);

  /// The values in the row's order. Throws if a required attribute was not set.
  const AttributeValue* Finish() const;

 private:
  List<AttributeRow> rows_;
  uint32_t given_ = 0;
  std::array<AttributeValue, kMaxAttributes> values_;
};

}  // namespace opweave::runtime
