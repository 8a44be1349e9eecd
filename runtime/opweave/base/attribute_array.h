// List, text and tensor attributes. They do not fit in an AttributeValue, whose size library format 1 fixes,
// so its `integer` holds the address of an AttributeArray, which outlives the call.
#pragma once

#include <bit>
#include <iterator>
#include <span>
#include <string_view>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"

namespace opweave::runtime {

template <class Range>
constexpr AttributeArray ArrayOf(const Range& elements) {
  return {std::data(elements), std::size(elements)};
}

inline AttributeArray ArrayOf(const Tensor& tensor) {
  return {&tensor, tensor.element_type() != kUndefinedType ? 1U : 0U};
}

inline AttributeValue ArrayValue(const AttributeArray& array) {
  return {.integer = std::bit_cast<int64_t>(&array)};
}

inline AttributeValue DefaultValue(const AttributeRow& row) {
  return row.is_array() ? ArrayValue(row.default_array) : row.default_value;
}

template <class T>
std::span<const T> ListAttribute(const AttributeValue& value) {
  const auto* array = std::bit_cast<const AttributeArray*>(value.integer);
  return {static_cast<const T*>(array->data), array->size};
}

inline std::string_view TextAttribute(const AttributeValue& value) {
  const std::span<const char> letters = ListAttribute<char>(value);
  return {letters.data(), letters.size()};
}

/// Null if it was left out. It may be strided, but is on the CPU.
inline const Tensor* TensorAttribute(const AttributeValue& value) {
  const std::span<const Tensor> tensors = ListAttribute<Tensor>(value);
  if (!tensors.empty()) HostView(tensors[0]);
  return tensors.empty() ? nullptr : tensors.data();
}

}  // namespace opweave::runtime
