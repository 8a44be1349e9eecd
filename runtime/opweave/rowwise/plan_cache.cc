#include "opweave/rowwise/plan_cache.h"

#include "opweave/op/arguments.h"
#include "opweave/rowwise/program.h"

namespace opweave::rowwise {

using namespace runtime;

void AppendPlanKey(const ops::Inputs& inputs, const AttributeValue* attributes, uint32_t wanted,
                   std::vector<int64_t>& key) {
  const OperatorRow& row = inputs.row();
  const auto append = [&key](Dims numbers) {
    key.push_back(std::ssize(numbers));
    key.insert(key.end(), numbers.begin(), numbers.end());
  };
  key.push_back(std::bit_cast<int64_t>(row.routine));
  key.push_back(wanted);
  for (size_t input = 0; input < inputs.size(); ++input) {
    const TensorView& view = inputs[input];
    key.push_back(view.element_type);
    append(view.shape());
    append({view.strides, view.strides != nullptr ? view.rank : 0});
    if (!row.inputs[input].host) continue;
    const ops::IntegerList axes(inputs, input);
    for (size_t index = 0; index < axes.size(); ++index) key.push_back(axes[index]);
  }
  // An attribute that only the loops read, such as an optimiser's step, must not make each call a new one.
  for (size_t index = 0; index < row.attributes.size(); ++index) {
    if (row.attributes[index].sets_operand >= 0) key.push_back(attributes[index].integer);
  }
  const Program* before = nullptr;
  for (const Program* program : row.routine->programs) {
    if (std::exchange(before, program) == program) continue;
    for (const Term& term : program->terms) {
      if (term.kind != TermKind::kAttribute) continue;
      const AttributeValue& value = attributes[term.number];
      append(row.attributes[term.number].is_array() ? ListAttribute<int64_t>(value)
                                                    : Dims(&value.integer, 1));
    }
  }
}

}  // namespace opweave::rowwise
