#include "opweave/rowwise/inference.h"

#include <algorithm>
#include <bit>

#include "opweave/base/error.h"
#include "opweave/op/outputs.h"
#include "opweave/rowwise/terms.h"

namespace opweave::rowwise {
namespace {

using namespace runtime;

/// How many last axes the terms reach along. Views that move the axes make that all of them.
size_t RowAxes(const Program& program, const TermValues& values) {
  size_t count = 0;
  for (const Term& term : program.terms) {
    using enum TermKind;
    if (term.kind == kIndex || term.kind == kUnflatten || term.kind == kFlatten) return kMaxRank;
    if (term.kind == kPart || term.kind == kConcat || term.kind == kInterleave)
      count = std::max<size_t>(count, 1);
    if (term.kind != kReduced && term.kind != kLength && term.kind != kPosition) continue;
    const std::optional<uint64_t> axes = values.AxesOf(term.arguments[1], term.arguments[0]);
    if (!axes) return kMaxRank;
    if (*axes != 0) count = std::max(count, values[term.arguments[0]].axes.size() - std::countr_zero(*axes));
  }
  return count;
}

}  // namespace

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

void InferOutputs(const ops::Inputs& inputs, const AttributeValue* attributes, ops::OutputFacts& outputs) {
  const size_t variant = VariantOf(inputs, attributes);
  const Program& program = *inputs.row().routine->programs[variant];
  const TermValues values(program, inputs, attributes);
  if (values.has_ranks()) outputs.SetRowAxes(RowAxes(program, values));
  for (size_t output = 0; output < program.outputs.size(); ++output) {
    const int32_t type = inputs.row().variants[variant].types[inputs.size() + output];
    values.has_ranks() ? outputs.Set(output, type, values[program.outputs[output]].shape())
                       : outputs.SetRank(output, type, ops::kUnknown);
  }
}

}  // namespace opweave::rowwise
