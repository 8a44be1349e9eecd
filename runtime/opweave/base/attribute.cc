#include "opweave/base/attribute.h"

#include <algorithm>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

const char* KindText(const Attribute& value) {
  constexpr std::array<const char*, std::variant_size_v<Attribute>> kTexts = {
      "a value of another kind", "an int",           "a float",           "a string",
      "a list of ints",          "a list of floats", "a list of strings", "a tensor"};
  return kTexts[value.index()];
}

std::string ChoicesText(const AttributeRow& row) {
  return Join(row.choices, [](const char* choice) { return Concat("'", choice, "'"); });
}

template <class T>
const T& Expect(const AttributeRow& row, const Attribute& value) {
  const T* held = std::get_if<T>(&value);
  if (held == nullptr) Fail("attribute '", row.name, "' must be ", KindText(T{}), ", not ", KindText(value));
  return *held;
}

AttributeValue Convert(const AttributeRow& row, const Attribute& value) {
  if (row.kind == AttributeKind::kFloat) {
    const auto* whole = std::get_if<int64_t>(&value);
    return {.real = whole != nullptr ? static_cast<float>(*whole) : Expect<float>(row, value)};
  }
  if (row.kind != AttributeKind::kChoice) return {.integer = Expect<int64_t>(row, value)};
  const auto& text = Expect<std::string>(row, value);
  const auto* found = std::find(row.choices.begin(), row.choices.end(), text);
  if (found == row.choices.end()) {
    Fail("attribute '", row.name, "' must be one of ", ChoicesText(row), ", not '", text, "'");
  }
  return {.integer = found - row.choices.begin()};
}

}  // namespace

AttributeBinder::AttributeBinder(const OperatorRow& row) : rows_(row.attributes) {
  for (size_t index = 0; index < rows_.size(); ++index) values_[index] = rows_[index].default_value;
}

void AttributeBinder::Set(std::string_view name, const Attribute& value) {
  for (size_t index = 0; index < rows_.size(); ++index) {
    if (rows_[index].name != name) continue;
    values_[index] = Convert(rows_[index], value);
    given_ |= 1U << index;
    return;
  }
  Fail("unknown attribute '", name, "'; the operator takes ",
       rows_.size() == 0 ? "none" : Join(rows_, [](const AttributeRow& row) { return row.name; }));
}

const AttributeValue* AttributeBinder::Finish() const {
  for (size_t index = 0; index < rows_.size(); ++index) {
    if (rows_[index].required && (given_ >> index & 1U) == 0) {
      Fail("attribute '", rows_[index].name, "' is required");
    }
  }
  return values_.data();
}

}  // namespace opweave::runtime
