#include "opweave/dispatch/prepared_states.h"

#include <bit>

namespace opweave::runtime {
namespace {

/// Appends a node's attributes to a cache key. False if it sets text, a tensor or a list of anything but
/// ints, which is not worth comparing.
bool AppendSettings(List<AttributeRow> rows, const AttributeValue* values, std::vector<int64_t>& numbers) {
  for (size_t index = 0; index < rows.size(); ++index) {
    const AttributeValue& value = values[index];
    if (rows[index].kind == AttributeKind::kInts) {
      const std::span<const int64_t> list = ListAttribute<int64_t>(value);
      numbers.push_back(std::ssize(list));
      numbers.insert(numbers.end(), list.begin(), list.end());
    } else if (!rows[index].is_array()) {
      numbers.insert(numbers.end(), {value.integer, std::bit_cast<int32_t>(value.real)});
    } else if (value.integer != DefaultValue(rows[index]).integer) {
      return false;
    }
  }
  return true;
}

void AppendLayout(const TensorView& view, std::vector<int64_t>& numbers) {
  numbers.insert(numbers.end(), {view.element_type, view.rank, view.strides != nullptr ? 1 : 0});
  numbers.insert(numbers.end(), view.dims, view.dims + view.rank);
  if (view.strides != nullptr) numbers.insert(numbers.end(), view.strides, view.strides + view.rank);
}

}  // namespace

std::shared_ptr<const void> PreparedStates::Of(const BoundOperator& bound, BoundOperator::Values constants,
                                               const AttributeValue* attributes, uint32_t disposable) {
  std::vector<const void*> addresses;
  std::vector<int64_t> numbers;
  if (!AppendSettings(bound.row().attributes, attributes, numbers))
    return bound.Prepare(constants, attributes, disposable);
  for (const Value* constant : constants) {
    const TensorView view = constant != nullptr ? constant->tensor().view() : TensorView{};
    if (constant != nullptr) addresses.push_back(view.data);
    AppendLayout(view, numbers);
  }
  const Use use(&bound.row(), addresses, numbers);
  if (const auto found = states_.find(use); found != states_.end()) return found->second;
  for (const void* address : addresses) uses_.emplace(address, use);
  return states_.emplace(use, bound.Prepare(constants, attributes, disposable)).first->second;
}

void PreparedStates::Forget(const Value& constant) {
  if (!constant.is_tensor()) return;
  const auto [first, last] = uses_.equal_range(constant.tensor().data());
  for (auto use = first; use != last; ++use) states_.erase(use->second);
  uses_.erase(first, last);
}

}  // namespace opweave::runtime
