// Calls of a formula that has optional or variadic inputs.
#include <algorithm>
#include <cstring>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/call/bound_operator.h"
#include "opweave/call/checks.h"

namespace opweave::runtime {

TensorView DefaultInput(const OperandRow& operand, int32_t type, uint64_t& storage) {
  VisitElementType(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, std::string>) {
      const T value = scalar::Convert<T>(operand.default_value);
      std::memcpy(&storage, &value, sizeof(value));
    }
  });
  return {&storage, nullptr, nullptr, 0, type, Device::kCpu};
}

void BoundOperator::RunWithOpenInputs(const VariantRow& variant, Views inputs,
                                      const AttributeValue* attributes, Views outputs) const {
  // A variadic formula reads `count` and `is_last` after its own attributes.
  AttributeValue extended[kMaxAttributes + 2];
  const size_t declared = row_->attributes.size();
  std::copy_n(attributes, declared, extended);
  extended[declared].integer = std::count_if(inputs.begin(), inputs.end(), [](const TensorView& input) {
    return input.element_type != kUndefinedType;
  });
  extended[declared + 1].integer = 1;
  if (inputs.size() > row_->inputs.size()) return Fold(variant, inputs, extended, outputs[0]);

  TensorView complete[kMaxOperands];
  uint64_t defaults[kMaxOperands];
  for (size_t input = 0; input < inputs.size(); ++input) {
    complete[input] = inputs[input].element_type != kUndefinedType
                          ? inputs[input]
                          : DefaultInput(row_->inputs[input], variant.types[input], defaults[input]);
  }
  const Views views(complete, inputs.size());
  if (!TryRunSmallDense(variants_[IndexOf(variant)], views, extended, outputs))
    CheckAndRun(IndexOf(variant), views, extended, outputs);
}

/// Three inputs or more go through a running total, which for 16-bit floats is a float32.
void BoundOperator::Fold(const VariantRow& variant, Views inputs, AttributeValue* attributes,
                         const TensorView& output) const {
  Prepared step = variants_[IndexOf(variant)];
  if (backend_ != nullptr) Fail("the CUDA kernel takes two inputs at most, not ", inputs.size());
  CheckDevices(*row_, inputs, {&output, 1}, device());
  CheckOutputShape(row_->outputs[0], output, OutputShape(inputs, attributes, 0).view());
  const bool in_place = CheckOverlaps(*row_, inputs, {&output, 1}, false);

  const Loop* widened = step.loop.widened;
  const Tensor storage =
      Allocate(widened != nullptr ? kFloat32 : output.element_type, output.shape(), device());
  const TensorView total = storage.view();
  uint64_t identity = 0;
  TensorView pair[] = {widened != nullptr ? DefaultInput(row_->inputs[1], kFloat32, identity) : inputs[0],
                       {}};
  for (size_t input = widened != nullptr ? 0 : 1; input < inputs.size(); ++input) {
    const bool is_last = input + 1 == inputs.size();
    attributes[row_->attributes.size() + 1].integer = is_last ? 1 : 0;
    if (widened != nullptr) step.loop = widened[is_last ? 1 : 0];
    pair[1] = inputs[input];
    RunPasses(step, pair, attributes, {is_last ? &output : &total, 1}, in_place || !is_last);
    pair[0] = total;
  }
}

}  // namespace opweave::runtime
