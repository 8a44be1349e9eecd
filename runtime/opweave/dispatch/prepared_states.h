#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "opweave/call/bound_operator.h"

namespace opweave::runtime {

/// Lets the nodes of a model share a state, such as the packed form of a weight.
class PreparedStates {
 public:
  /// As BoundOperator::Prepare.
  std::shared_ptr<const void> Of(const BoundOperator& bound, BoundOperator::Values constants,
                                 const AttributeValue* attributes, uint32_t disposable);

  /// Must be called before a constant's memory is freed, as constants are known by their address.
  void Forget(const Value& constant);

 private:
  /// An operator, its constants, and the numbers that describe their layouts and its attributes.
  using Use = std::tuple<const OperatorRow*, std::vector<const void*>, std::vector<int64_t>>;

  std::map<Use, std::shared_ptr<const void>> states_;
  std::multimap<const void*, Use> uses_;
};

}  // namespace opweave::runtime
