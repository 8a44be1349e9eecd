#include "opweave/graph/pattern.h"

#include "opweave/base/convert.h"
#include "opweave/base/narrow_types.h"

namespace opweave::graph {

std::optional<double> NumberIn(const Value* value) {
  const Tensor* constant = value != nullptr ? value->facts.constant() : nullptr;
  if (constant == nullptr || constant->size() != 1) return std::nullopt;
  if (runtime::IsNarrowType(constant->element_type()))
    return runtime::ValuesOfBytes(constant->element_type())[*constant->view().as<uint8_t>()];
  return runtime::VisitElementType(
      constant->element_type(), [&]<class T>(std::type_identity<T>) -> std::optional<double> {
        if constexpr (std::is_same_v<T, std::string>) {
          return std::nullopt;
        } else {
          return scalar::Convert<double>(*constant->view().as<runtime::StoredAs<T>>());
        }
      });
}

}  // namespace opweave::graph
