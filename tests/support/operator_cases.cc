#include "support/operator_cases.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/call/sample_call.h"

namespace opweave::testing {
namespace {

using namespace runtime;
using Settings = std::vector<AttributeValue>;
using Layout = std::vector<Shape>;

std::vector<AttributeValue> OtherValues(const AttributeRow& attribute) {
  if (attribute.kind == AttributeKind::kType) return {};
  if (attribute.kind == AttributeKind::kFloat) return {{.real = attribute.default_value.real * 1.25F + 0.1F}};
  if (attribute.kind == AttributeKind::kInt) return {{.integer = attribute.default_value.integer ^ 1}};
  if (attribute.kind == AttributeKind::kBool)
    return {{.integer = attribute.default_value.integer != 0 ? 0 : 2}};
  std::vector<AttributeValue> values;
  for (int64_t choice = 0; choice < static_cast<int64_t>(attribute.choices.size()); ++choice) {
    if (choice != attribute.default_value.integer) values.push_back({.integer = choice});
  }
  return values;
}

/// The defaults, each attribute changed alone, and all changed together.
std::vector<Settings> AttributeSettings(const OperatorRow& row, const VariantRow& variant) {
  Settings defaults = SampleShapes(row, variant, 1).attributes;
  // What a variadic formula reads as `count` and `is_last`.
  if (row.is_variadic()) defaults.insert(defaults.end(), {{.integer = 2}, {.integer = 1}});
  std::vector<Settings> settings = {defaults};
  Settings all_changed = defaults;
  for (size_t index = 0; index < row.attributes.size(); ++index) {
    for (const AttributeValue& value : OtherValues(row.attributes[index])) {
      settings.emplace_back(defaults)[index] = all_changed[index] = value;
    }
  }
  if (row.attributes.size() > 1) settings.push_back(all_changed);
  return settings;
}

std::vector<Layout> Layouts(const OperatorRow& row) {
  const size_t count = row.inputs.size();
  std::vector<Layout> layouts = {Layout(count, Shape{}), Layout(count, {3, 0, 2})};
  for (const int64_t length :
       {0, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 333, 1024}) {
    layouts.emplace_back(count, Shape{length});
  }
  if (row.broadcast == Broadcast::kNone || count == 1) return layouts;
  const std::vector<std::pair<Shape, Shape>> whole_and_part = {
      {{131}, {}},       {{50, 3}, {3}},           {{50, 3}, {50, 1}}, {{3, 70}, {70}},
      {{3, 70}, {3, 1}}, {{2, 3, 64}, {2, 1, 64}}, {{0, 5}, {1, 5}}};
  for (size_t input = row.broadcast == Broadcast::kMultidirectional ? 0 : 1; input < count; ++input) {
    for (const auto& [whole, part] : whole_and_part) layouts.emplace_back(count, whole)[input] = part;
  }
  if (row.broadcast == Broadcast::kMultidirectional) {
    const Layout crossed = {{5, 1, 1}, {1, 67}, {3, 1}, {1}};
    Layout& layout = layouts.emplace_back();
    for (size_t input = 0; input < count; ++input) layout.push_back(crossed[input % crossed.size()]);
  }
  return layouts;
}

/// Gives each input the rank that a transposition needs. Returns false if one has more.
bool RaiseRank(Layout& layout, size_t rank) {
  size_t highest = 0;
  for (const Shape& shape : layout) highest = std::max(highest, shape.size());
  for (Shape& shape : layout) {
    shape.insert(shape.begin(), highest - shape.size(), 1);
    while (shape.size() < rank) shape.insert(shape.begin(), shape.size() + 1 < rank && highest > 0 ? 2 : 1);
  }
  return highest <= rank;
}

/// Each input runs through its special values, the later ones faster, so that neighbours meet in all pairs.
void FillWithSpecialValues(const std::vector<Tensor>& inputs) {
  for (size_t input = 0; input < inputs.size(); ++input) {
    const Tensor special = SpecialValues(inputs[input].element_type());
    for (int64_t index = 0; index < inputs[input].size(); ++index) {
      const int64_t position =
          input % 2 == 0 ? index / 32 + static_cast<int64_t>(input / 2) * index : index % 32;
      CopyElement(special, position % special.size(), inputs[input], index);
    }
  }
}

}  // namespace

std::vector<OperatorCase> MakeOperatorCases(const OperatorRow& row, const VariantRow& variant) {
  std::mt19937_64 random(variant.main_type);
  std::vector<OperatorCase> cases;
  for (const Settings& attributes : AttributeSettings(row, variant)) {
    std::vector<int32_t> permutation(row.transpose.permutation.begin(), row.transpose.permutation.end());
    if (row.transpose.when >= 0 && attributes[row.transpose.when].integer == 0) permutation.clear();
    const std::string described =
        Join(attributes, [](const AttributeValue& value) { return Concat(value.integer, "/", value.real); });
    const auto add = [&](Layout layout) {
      if (!permutation.empty() && !RaiseRank(layout, permutation.size())) return;
      cases.push_back({"attributes {" + described + "}", attributes, permutation, {}});
      for (size_t input = 0; input < layout.size(); ++input) {
        cases.back().inputs.push_back(TightTensor(variant.types[input], layout[input], random() % 5));
        FillRandomly(cases.back().inputs.back(), random);
      }
    };
    for (const Layout& layout : Layouts(row)) add(layout);
    add(Layout(row.inputs.size(), {int64_t{32} * 32}));
    FillWithSpecialValues(cases.back().inputs);
  }
  return cases;
}

}  // namespace opweave::testing
