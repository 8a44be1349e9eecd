#include "opweave/base/attribute.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

const char* KindText(const Attribute& value) {
  constexpr std::array<const char*, std::variant_size_v<Attribute>> kTexts = {
      "a value of another kind", "an int",   "a float", "a string",  "a list of ints", "a list of floats",
      "a list of strings",       "a tensor", "a graph", "a modifier"};
  return kTexts[value.index()];
}

char Lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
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

/// Before opset 6, Cast names its type as TensorProto does, as in "FLOAT".
int32_t TypeNamed(std::string name) {
  if (name == "FLOAT" || name == "DOUBLE") return name == "FLOAT" ? kFloat32 : kFloat64;
  std::ranges::transform(name, name.begin(), Lower);
  return ElementTypeFromName(name);
}

int32_t TypeCode(const AttributeRow& row, const Attribute& value) {
  const auto* name = std::get_if<std::string>(&value);
  const int64_t code = name != nullptr ? TypeNamed(*name) : Expect<int64_t>(row, value);
  if (name != nullptr && code == kUndefinedType)
    Fail("attribute '", row.name, "': unknown type '", *name, "'");
  if (code < 0 || code > INT32_MAX) Fail("attribute '", row.name, "': ", code, " is not an element type");
  const auto type = static_cast<int32_t>(code);
  if (ElementSize(type) == 0 && (type != kUndefinedType || row.required))
    WithPlace(Concat("attribute '", row.name, "'"), [type] { FailUnsupportedType(type); });
  return type;
}

AttributeValue Convert(const AttributeRow& row, const Attribute& value) {
  if (row.kind == AttributeKind::kFloat) {
    const auto* whole = std::get_if<int64_t>(&value);
    return {.real = whole != nullptr ? static_cast<float>(*whole) : Expect<float>(row, value)};
  }
  if (row.kind == AttributeKind::kModifier) {
    // A graph becomes a modifier in each run, once the values that it captures are known.
    if (const auto* modifier = std::get_if<const Modifier*>(&value)) return {.modifier = *modifier};
    Expect<std::shared_ptr<const Graph>>(row, value);
    return {};
  }
  if (row.kind == AttributeKind::kType) return {.integer = TypeCode(row, value)};
  if (row.kind != AttributeKind::kChoice) return {.integer = Expect<int64_t>(row, value)};
  if (const auto* code = std::get_if<int64_t>(&value); code != nullptr && row.codes.size() > 0) {
    const auto* found = std::find(row.codes.begin(), row.codes.end(), *code);
    if (found != row.codes.end()) return {.integer = found - row.codes.begin()};
    Fail("attribute '", row.name, "' must be one of ", ChoicesText(row), ", ",
         Join(row.codes, std::identity()), ", not ", *code);
  }
  const auto& text = Expect<std::string>(row, value);
  const auto same_letter = [&row](char a, char b) { return row.ignore_case ? Lower(a) == Lower(b) : a == b; };
  const auto* found = std::find_if(row.choices.begin(), row.choices.end(), [&](std::string_view choice) {
    return std::equal(choice.begin(), choice.end(), text.begin(), text.end(), same_letter);
  });
  if (found == row.choices.end()) {
    Fail("attribute '", row.name, "' must be one of ", ChoicesText(row), ", not '", text, "'");
  }
  return {.integer = found - row.choices.begin()};
}

/// An array that owns its elements.
template <class Elements>
std::shared_ptr<const AttributeArray> Owning(Elements elements) {
  const auto owner =
      std::make_shared<std::pair<Elements, AttributeArray>>(std::move(elements), AttributeArray());
  owner->second = ArrayOf(owner->first);
  return {owner, &owner->second};
}

/// String views that own a copy of their strings.
struct StringViews : std::vector<std::string_view> {
  explicit StringViews(const std::vector<std::string>& given)
      : strings(std::make_shared<std::vector<std::string>>(given)) {
    assign(strings->begin(), strings->end());
  }

  std::shared_ptr<const std::vector<std::string>> strings;
};

/// Writers that take the kind from a Python value give ints for an empty list, and for whole floats.
std::shared_ptr<const AttributeArray> ConvertArray(const AttributeRow& row, const Attribute& value) {
  if (row.kind == AttributeKind::kText) return Owning(Expect<std::string>(row, value));
  if (row.kind == AttributeKind::kTensor) return Owning(Expect<Tensor>(row, value));
  if (const auto* whole = std::get_if<std::vector<int64_t>>(&value)) {
    if (whole->empty()) return std::make_shared<AttributeArray>();
    if (row.kind == AttributeKind::kFloats) return Owning(std::vector<float>(whole->begin(), whole->end()));
  }
  if (row.kind == AttributeKind::kInts) return Owning(Expect<std::vector<int64_t>>(row, value));
  if (row.kind == AttributeKind::kFloats) return Owning(Expect<std::vector<float>>(row, value));
  return Owning(StringViews(Expect<std::vector<std::string>>(row, value)));
}

}  // namespace

Tensor AttributeAsTensor(const Attribute& value) {
  const auto convert = [&value]<class Held>(const Held& held) -> Tensor {
    if constexpr (std::is_same_v<Held, Tensor>) {
      return held;
    } else if constexpr (kElementTypeOf<Held> != kUndefinedType) {
      return Tensor::From<Held>({}, {held});
    } else if constexpr (requires { held.size(); }) {
      return Tensor::From<typename Held::value_type>({static_cast<int64_t>(held.size())}, held);
    } else {
      Fail("expected numbers, strings or a tensor, not ", KindText(value));
    }
  };
  return std::visit(convert, value);
}

AttributeBinder::AttributeBinder(const OperatorRow& row)
    : rows_(row.attributes), ignored_(row.ignored_attributes), values_(rows_.size()) {
  std::transform(rows_.begin(), rows_.end(), values_.span().begin(), DefaultValue);
}

void AttributeBinder::Set(std::string_view name, const Attribute& value) {
  for (size_t index = 0; index < rows_.size(); ++index) {
    const AttributeRow& row = rows_[index];
    if (row.name != name &&
        std::find(row.other_names.begin(), row.other_names.end(), name) == row.other_names.end())
      continue;
    const AttributeValue converted =
        row.is_array() ? ArrayValue(*arrays_.emplace_back(ConvertArray(row, value))) : Convert(row, value);
    AttributeValue& slot = values_.span()[index];
    if ((given_ >> index & 1U) != 0 && (converted.integer != slot.integer || converted.real != slot.real)) {
      Fail("attribute '", row.name, "' is given under two names, with different values");
    }
    slot = converted;
    given_ |= uint64_t{1} << index;
    return;
  }
  if (std::find(ignored_.begin(), ignored_.end(), name) != ignored_.end()) return;
  Fail("unknown attribute '", name, "'; the operator takes ",
       rows_.size() == 0 ? "none" : Join(rows_, [](const AttributeRow& row) { return row.name; }));
}

const AttributeValue* AttributeBinder::Finish() const {
  for (size_t index = 0; index < rows_.size(); ++index) {
    if (rows_[index].required && (given_ >> index & 1U) == 0) {
      Fail("attribute '", rows_[index].name, "' is required");
    }
  }
  return values();
}

}  // namespace opweave::runtime
