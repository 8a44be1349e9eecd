#include "opweave/graph/typed_graph.h"

#include <algorithm>
#include <stdexcept>

namespace opweave::graph {

std::optional<Shape> IntegersOf(const Tensor* constant) {
  if (constant == nullptr || constant->shape().size() > 1 || !constant->is_dense()) return std::nullopt;
  if (constant->element_type() == runtime::kInt64)
    return Shape(constant->values<int64_t>().begin(), constant->values<int64_t>().end());
  if (constant->element_type() != runtime::kInt32) return std::nullopt;
  return Shape(constant->values<int32_t>().begin(), constant->values<int32_t>().end());
}

std::optional<Shape> Node::Integers(size_t index) const {
  if (input(index) != nullptr) return IntegersOf(input(index)->facts.constant());
  const runtime::Value* from_attribute = spec()->AttributeInput(index, runtime::kUndefinedType);
  return from_attribute != nullptr ? IntegersOf(&from_attribute->tensor()) : std::nullopt;
}

const runtime::AttributeValue& Node::Attribute(std::string_view name) const {
  const runtime::List<runtime::AttributeRow> rows = spec()->row().attributes;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].name == name) return spec()->attributes().values()[index];
  }
  throw std::logic_error(source.op_type + " has no attribute " + std::string(name));
}

Graph* Node::Body(std::string_view name) const {
  for (const auto& [role, body] : bodies) {
    if (role == name) return body.get();
  }
  return nullptr;
}

}  // namespace opweave::graph
