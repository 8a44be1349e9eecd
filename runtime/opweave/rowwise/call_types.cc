#include "opweave/rowwise/call_types.h"

#include <algorithm>

#include "opweave/base/error.h"

namespace opweave::rowwise {
namespace {

using namespace runtime;

size_t VariantOf(const ops::Inputs& inputs, const AttributeValue* attributes) {
  const OperatorRow& row = inputs.row();
  const auto fits = [&](const VariantRow& variant) {
    for (size_t input = 0; input < inputs.size(); ++input) {
      const bool is_bound = inputs.Has(input) && variant.types[input] != kUndefinedType;
      if (is_bound && inputs[input].element_type != variant.types[input]) return false;
    }
    for (size_t index = 0; index < row.attributes.size(); ++index) {
      const int32_t chosen = row.attributes[index].sets_operand;
      if (chosen >= 0 && variant.types[chosen] != attributes[index].integer) return false;
    }
    return true;
  };
  const VariantRow* found = std::ranges::find_if(row.variants, fits);
  if (found == row.variants.end()) Fail("the input types do not go together");
  return found - row.variants.begin();
}

/// Checks the type variables that the variants leave open, and so do not check themselves.
void RequireOneTypePerVariable(const ops::Inputs& inputs) {
  const List<OperandRow> operands = inputs.row().inputs;
  for (size_t input = 0; input < inputs.size(); ++input) {
    for (size_t other = 0; other < input && inputs.Has(input) && operands[input].allowed_types != 0;
         ++other) {
      if (!inputs.Has(other) || inputs[other].element_type == inputs[input].element_type ||
          std::string_view(operands[other].type) != operands[input].type) {
        continue;
      }
      Fail("inputs ", inputs.NameOf(other), " (", ElementTypeName(inputs[other].element_type), ") and ",
           inputs.NameOf(input), " (", ElementTypeName(inputs[input].element_type),
           ") must have the same type");
    }
  }
}

}  // namespace

int32_t CommonFloatType(const ops::Inputs& inputs) {
  int32_t common = kUndefinedType;
  for (const Term& term : inputs.row().routine->programs[0]->terms) {
    if (term.type != kAnyFloat) continue;
    if (common == kUndefinedType) common = inputs[0].element_type;
    if (term.kind != TermKind::kInput || !inputs.Has(term.number)) continue;
    const int32_t own = inputs[term.number].element_type;
    if (own != common) common = own == kFloat64 || common == kFloat64 ? kFloat64 : kFloat32;
  }
  return common;
}

CallTypes::CallTypes(const ops::Inputs& inputs, const AttributeValue* attributes)
    : inputs_(inputs),
      attributes_(attributes),
      variant_(VariantOf(inputs, attributes)),
      common_float_(CommonFloatType(inputs)) {
  RequireOneTypePerVariable(inputs);
}

int32_t CallTypes::StoredAs(const Term& term) const {
  if (term.type != kAnyFloat) return SeenAs(term);
  const Term& giver = term.kind == TermKind::kOutput ? program().terms[term.arguments[1]] : term;
  if (giver.kind == TermKind::kAttribute) return ChosenBy(giver);
  return inputs_.Has(giver.number) ? inputs_[giver.number].element_type : common_float_;
}

int32_t CallTypes::SeenAs(const Term& term) const {
  if (term.type == kAnyFloat) {
    const bool is_chosen =
        term.kind == TermKind::kOutput && program().terms[term.arguments[1]].kind == TermKind::kAttribute;
    return is_chosen ? ComputedType(common_float_) : common_float_;
  }
  const uint8_t* types = inputs_.row().variants[variant_].types;
  if (term.kind == TermKind::kInput) return types[term.number];
  if (term.kind == TermKind::kOutput) return types[inputs_.size() + term.number];
  if (term.type >= 0) return ComputedType(term.type);
  return ComputedType(common_float_ != kUndefinedType ? common_float_ : types[ComputedLike(term.type)]);
}

/// Some exporters write 0, which ONNX Runtime reads as float32.
int32_t CallTypes::ChosenBy(const Term& attribute) const {
  const int64_t given = attributes_[attribute.number].integer;
  const int32_t type = given != kUndefinedType ? static_cast<int32_t>(given) : int32_t{kFloat32};
  if (!IsFloatType(type)) Fail(attribute.text, " must be a type of float, not ", ElementTypeName(type));
  return type;
}

}  // namespace opweave::rowwise
