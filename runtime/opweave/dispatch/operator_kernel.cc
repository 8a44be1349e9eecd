#include "opweave/dispatch/operator_kernel.h"

#include <utility>
#include <vector>

#include "opweave/call/checks.h"
#include "opweave/dispatch/operator_tuning.h"

namespace opweave::runtime {

BoundOperator BindOperator(const OperatorRow& row, const KernelContext& context, int64_t opset) {
  const KernelTuningRegistrySnapshot snapshot = context.tuning();
  const CpuExecutionDescriptor execution = context.execution();
  const auto resolve = [&]<class Values>(const Values& defaults) {
    std::vector<Values> tuning;
    tuning.reserve(row.variants.size());
    for (const VariantRow& variant : row.variants) {
      const KernelTuningKey key = context.device() != nullptr
                                      ? CudaTuningKeyOf(row, variant.main_type)
                                      : TuningKeyOf(row, context.instruction_set(), variant.main_type);
      const KernelTuningParameters* resolved = snapshot.Resolve(key, execution);
      tuning.push_back(resolved != nullptr ? TypedTuning<Values>(*resolved) : defaults);
    }
    return tuning;
  };
  if (context.device() != nullptr) return {row, *context.device(), resolve(row.tuning->cuda.defaults), opset};
  return {row, context.instruction_set(), &context.executor(), resolve(row.tuning->cpu.defaults), opset};
}

}  // namespace opweave::runtime

namespace opweave::kernel {
namespace {

/// An empty tensor leaves an optional output out.
runtime::TensorView TargetOf(const runtime::OperandRow& operand, const Tensor& output) {
  if (output.element_type() == runtime::kUndefinedType) {
    if (!operand.optional) Fail("output ", operand.name, " is required");
  } else if (!output.is_writable()) {
    Fail("output ", operand.name, " is read-only");
  }
  return output.view();
}

/// The address of each input, padded with null to the row's number of inputs.
std::vector<const Value*> InputPointers(const runtime::OperatorRow& row, const std::vector<Value>& inputs) {
  std::vector<const Value*> pointers(std::max(inputs.size(), row.inputs.size()));
  for (size_t input = 0; input < inputs.size(); ++input) pointers[input] = &inputs[input];
  return pointers;
}

}  // namespace

std::vector<Value> Followed(std::vector<Value> fixed, const std::vector<Tensor>& variadic) {
  fixed.insert(fixed.end(), variadic.begin(), variadic.end());
  return fixed;
}

std::vector<Value> CallWithValues(const runtime::BoundOperator& bound, const std::vector<Value>& inputs,
                                  const runtime::AttributeValue* attributes) {
  const std::vector<const Value*> given = InputPointers(bound.row(), inputs);
  std::vector<Value> results;
  bound.RunOnValues(given, attributes, results);
  return results;
}

std::vector<Tensor> TensorsOf(const std::vector<Value>& values) {
  std::vector<Tensor> tensors;
  tensors.reserve(values.size());
  for (const Value& value : values) tensors.push_back(value.tensor());
  return tensors;
}

std::vector<Value> OperatorKernel::Call(const std::vector<Value>& inputs, Attributes attributes) const {
  return WithPlace(operator_.row().name,
                   [&] { return CallWithValues(operator_, inputs, attributes.begin()); });
}

void OperatorKernel::FillFrom(const std::vector<Value>& inputs, Attributes attributes,
                              const std::vector<Tensor>& outputs) const {
  WithPlace(operator_.row().name, [&] {
    const std::vector<const Value*> given = InputPointers(operator_.row(), inputs);
    std::vector<runtime::TensorView> targets;
    targets.reserve(outputs.size());
    for (const Tensor& output : outputs) {
      targets.push_back(TargetOf(OutputRow(operator_.row(), targets.size()), output));
    }
    operator_.RunOnValues(given, attributes.begin(), targets);
  });
}

void OperatorKernel::Fill(Inputs inputs, Attributes attributes,
                          std::initializer_list<Tensor*> outputs) const {
  WithPlace(operator_.row().name, [&] {
    runtime::TensorView views[runtime::kMaxOperands];
    size_t count = 0;
    for (const Tensor* output : outputs) {
      views[count] = TargetOf(operator_.row().outputs[count], *output);
      ++count;
    }
    operator_.Run(inputs, attributes.begin(), {views, count});
  });
}

void OperatorKernel::ComputeNew(Inputs inputs, Attributes attributes, std::span<Tensor> outputs) const {
  WithPlace(operator_.row().name, [&] { operator_.RunIntoNew(inputs, attributes.begin(), outputs); });
}

}  // namespace opweave::kernel
