#include "opweave/dispatch/operator_kernel.h"

#include <utility>
#include <vector>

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

void OperatorKernel::Fill(Inputs inputs, Attributes attributes,
                          std::initializer_list<Tensor*> outputs) const {
  WithPlace(operator_.row().name, [&] {
    runtime::TensorView views[runtime::kMaxOperands];
    size_t count = 0;
    for (const Tensor* output : outputs) {
      if (!output->is_writable()) Fail("output ", operator_.row().outputs[count].name, " is read-only");
      views[count++] = output->view();
    }
    operator_.Run(inputs, attributes.begin(), {views, count});
  });
}

void OperatorKernel::ComputeNew(Inputs inputs, Attributes attributes, std::span<Tensor> outputs) const {
  WithPlace(operator_.row().name, [&] { operator_.RunIntoNew(inputs, attributes.begin(), outputs); });
}

}  // namespace opweave::kernel
