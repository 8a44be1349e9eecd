// Calls on values, and of routines.
#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/call/bound_operator.h"
#include "opweave/call/checks.h"

namespace opweave::runtime {
namespace {

/// A view per input, on the stack unless there are very many.
class ViewList {
 public:
  explicit ViewList(size_t count) : many_(count > kMaxOperands ? count : 0), count_(count) {}

  std::span<TensorView> views() { return {many_.empty() ? few_ : many_.data(), count_}; }

 private:
  TensorView few_[kMaxOperands];
  std::vector<TensorView> many_;
  size_t count_;
};

/// The view of a tensor. Any other value has none, and must be of a kind that the operand takes.
TensorView ViewOf(const OperandRow& operand, const Value* value) {
  if (value == nullptr) {
    if (!operand.optional) Fail("input ", operand.name, " is required");
    return {};
  }
  const bool fits = operand.kind == ValueKind::kTensor
                        ? value->is_tensor() || (operand.optional && value->is_nothing())
                        : operand.kind == ValueKind::kAny || value->is_sequence();
  if (!fits) {
    Fail("input ", operand.name, " must be a ", operand.kind == ValueKind::kTensor ? "tensor" : "sequence",
         ", not ", value->KindText());
  }
  return value->is_tensor() ? value->tensor().view() : TensorView{};
}

ViewList ViewsOf(const OperatorRow& row, BoundOperator::Values inputs) {
  CheckInputCount(row, inputs.size());
  ViewList list(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input)
    list.views()[input] = ViewOf(InputRow(row, input), inputs[input]);
  return list;
}

}  // namespace

void BoundOperator::RunOnValues(Values inputs, const AttributeValue* attributes, Views outputs) const {
  ViewList list = ViewsOf(*row_, inputs);
  if (row_->routine == nullptr) return Run(list.views(), attributes, outputs);
  RunRoutine(list.views(), inputs.data(), attributes, nullptr, {.targets = outputs});
}

void BoundOperator::RunOnValues(Values inputs, const AttributeValue* attributes, std::vector<Value>& results,
                                uint32_t unwanted, const Tensor* packed) const {
  ViewList list = ViewsOf(*row_, inputs);
  const Views views = list.views();
  if (results.empty()) results.resize(RequiredOutputs(*row_));
  if (row_->routine != nullptr)
    return RunRoutine(views, inputs.data(), attributes, packed, {.results = &results, .unwanted = unwanted});

  const VariantRow& variant = SelectVariant(views, attributes);
  CheckOutputCount(*row_, results.size());
  TensorView outputs[kMaxOperands];
  for (size_t output = 0; output < results.size(); ++output) {
    results[output] = NewOutput(variant, views, attributes, output);
    outputs[output] = results[output].tensor().view();
  }
  RunVariant(variant, views, attributes, {outputs, results.size()});
}

void BoundOperator::RunRoutine(Views inputs, const Value* const* values, const AttributeValue* attributes,
                               const Tensor* packed, RoutineCall::Outputs outputs) const {
  const Prepared& variant = variants_[IndexOf(SelectVariant(inputs, attributes))];
  if (backend_ != nullptr) Fail("there is no CUDA kernel for this operator");
  if (outputs.source == nullptr)
    CheckOutputCount(*row_, outputs.results != nullptr ? outputs.results->size() : outputs.targets.size());
  CheckDevices(*row_, inputs, outputs.targets, Device::kCpu);
  CheckOverlaps(*row_, inputs, outputs.targets, true);

  // Lists of indices and the like are always made dense; `takes_strides` is about the operator's data.
  ViewList dense(inputs.size());
  std::vector<Tensor> copies;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const bool is_data = IsFloatType(inputs[input].element_type) ||
                         std::string_view(InputRow(*row_, input).type) == row_->inputs[0].type;
    const bool copied = inputs[input].strides != nullptr && !(row_->routine->takes_strides && is_data);
    dense.views()[input] = copied ? copies.emplace_back(Tensor::CopyOf(inputs[input])).view() : inputs[input];
  }
  RoutineCall call(*row_, dense.views(), values, attributes, packed, outputs, executor_, variant.tuning);
  variant.loop.routine(call);
  call.Finish();
}

Tensor BoundOperator::Pack(const Tensor& constant, const AttributeValue* attributes) const {
  for (const VariantRow& variant : row_->variants) {
    const auto pack = variants_[IndexOf(variant)].loop.pack;
    if (variant.main_type == constant.element_type() && pack != nullptr)
      return pack(constant.view(), attributes);
  }
  return {};
}

}  // namespace opweave::runtime
