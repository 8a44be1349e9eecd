#include "opweave/dispatch/registration.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "opweave/call/checks.h"
#include "opweave/dispatch/dispatch_table.h"
#include "opweave/dispatch/operator_calibration.h"
#include "opweave/dispatch/operator_kernel.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::runtime {
namespace {

NodeFunction PrepareNode(const OperatorRow& row, const Node& node, int64_t opset,
                         const KernelContext& context) {
  if (node.inputs.size() > row.inputs.size() ||
      !std::all_of(row.inputs.begin() + node.inputs.size(), row.inputs.end(),
                   [](const OperandRow& input) { return input.optional; })) {
    FailOperandCount("input", row.inputs, node.inputs.size());
  }
  if (node.outputs.size() != row.outputs.size()) FailOperandCount("output", row.outputs, node.outputs.size());
  AttributeBinder attributes(row);
  for (const auto& [name, value] : node.attributes) attributes.Set(name, value);
  attributes.Finish();
  // The copy of the context keeps the executor alive.
  return [bound = BindOperator(row, context, opset), attributes, context](
             std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
    TensorView views[kMaxOperands];
    const List<OperandRow> declared = bound.row().inputs;
    for (size_t input = 0; input < declared.size(); ++input) {
      const Tensor* tensor = input < inputs.size() ? inputs[input] : nullptr;
      if (tensor == nullptr && !declared[input].optional)
        Fail("input ", declared[input].name, " is required");
      views[input] = tensor != nullptr ? tensor->view() : TensorView{};
    }
    bound.RunIntoNew({views, declared.size()}, attributes.Finish(), outputs);
  };
}

void AddTunableKernels(const OperatorRow& row, std::vector<TunableKernel>& kernels) {
  std::set<int32_t> seen;
  for (const VariantRow& variant : row.variants) {
    if (!seen.insert(variant.main_type).second) continue;
    for (const InstructionSet instruction_set : platform::SupportedInstructionSets()) {
      kernels.push_back({TuningSchemaOf(row, TuningKeyOf(row, instruction_set, variant.main_type)),
                         CalibrationOf(row, variant, instruction_set)});
    }
    if (row.runs_on_cuda && variant.main_type != kString)
      kernels.push_back({TuningSchemaOf(row, CudaTuningKeyOf(row, variant.main_type)), {}});
  }
}

}  // namespace

void RegisterOperatorRows(std::span<const OperatorRow* const> rows) {
  std::vector<DispatchEntry> entries;
  std::vector<TunableKernel> kernels;
  for (const OperatorRow* row : rows) {
    const KernelFn prepare = [row](const Node& node, int64_t opset, const KernelContext& context) {
      return PrepareNode(*row, node, opset, context);
    };
    for (const char* domain : row->domains) entries.push_back({domain, row->name, row->since, prepare, row});
    AddTunableKernels(*row, kernels);
  }
  KernelDispatchTable().Register(std::move(entries));
  GetKernelTuningRegistry().RegisterKernels(std::move(kernels));
}

}  // namespace opweave::runtime
