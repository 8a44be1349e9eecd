#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "opweave/base/attribute_array.h"
#include "opweave/base/small_array.h"

namespace opweave::runtime {

struct Graph;

/// The value of a node's attribute. std::monostate stands for a kind that no operator takes.
using Attribute =
    std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, Tensor, std::shared_ptr<const Graph>, const Modifier*>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// A number, string, list or tensor as a tensor. Throws for a value of another kind.
Tensor AttributeAsTensor(const Attribute& value);

/// Matches attributes given by name against an operator's row.
class AttributeBinder {
 public:
  /// Starts from the defaults.
  explicit AttributeBinder(const OperatorRow& row);

  /// Throws for an unknown name, a value of the wrong kind, or two spellings of a name that disagree.
  void Set(std::string_view name, const Attribute& value);

  /// The values in the row's order, which last as long as the binder. Throws if a required attribute was not
  /// set.
  const AttributeValue* Finish() const;

  /// The same, once Finish has passed.
  const AttributeValue* values() const { return values_.span().data(); }

 private:
  List<AttributeRow> rows_;
  List<const char*> ignored_;
  uint64_t given_ = 0;
  SmallArray<AttributeValue, kMaxAttributes> values_;
  std::vector<std::shared_ptr<const AttributeArray>> arrays_;
};

}  // namespace opweave::runtime
