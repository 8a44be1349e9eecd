#include "opweave/dispatch/operator_kernel.h"

#include <utility>
#include <vector>

#include "opweave/dispatch/operator_tuning.h"

namespace opweave::runtime {

ElementwiseOperator BindOperator(const OperatorRow& row, const KernelContext& context, int64_t opset) {
  const KernelTuningRegistrySnapshot snapshot = context.tuning();
  const CpuExecutionDescriptor execution = context.execution();
  std::vector<ElementwiseTuning> tuning;
  tuning.reserve(row.variants.size());
  for (const VariantRow& variant : row.variants) {
    const auto* resolved =
        snapshot.Resolve(TuningKeyOf(row, context.instruction_set(), variant.main_type), execution);
    tuning.push_back(resolved != nullptr ? TypedTuning(*resolved) : row.tuning->defaults);
  }
  return {row, context.instruction_set(), &context.executor(), tuning, opset};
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
