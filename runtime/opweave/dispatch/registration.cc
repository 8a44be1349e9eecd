#include "opweave/dispatch/registration.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "opweave/dispatch/dispatch_table.h"
#include "opweave/dispatch/operator_calibration.h"
#include "opweave/dispatch/operator_kernel.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/elementwise/checks.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::runtime {
namespace {

NodeFunction PrepareNode(const OperatorRow& row, const Node& node, int64_t opset,
                         const KernelContext& context) {
  if (node.inputs.size() != row.inputs.size()) FailOperandCount("input", row.inputs, node.inputs.size());
  if (node.outputs.size() != row.outputs.size()) FailOperandCount("output", row.outputs, node.outputs.size());
  AttributeBinder attributes(row);
  for (const auto& [name, value] : node.attributes) attributes.Set(name, value);
  attributes.Finish();
  // The copy of the context keeps the executor alive.
  return [bound = BindOperator(row, context, opset), attributes, context](
             std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
    TensorView views[kMaxOperands];
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (inputs[input] == nullptr) Fail("input ", bound.row().inputs[input].name, " is required");
      views[input] = inputs[input]->view();
    }
    bound.RunIntoNew({views, inputs.size()}, attributes.Finish(), outputs);
  };
}

void AddTunableKernels(const OperatorRow& row, std::vector<TunableKernel>& kernels) {
  for (const InstructionSet instruction_set : platform::SupportedInstructionSets()) {
    std::set<int32_t> seen;
    for (const VariantRow& variant : row.variants) {
      if (!seen.insert(variant.main_type).second) continue;
      kernels.push_back({TuningSchemaOf(row, TuningKeyOf(row, instruction_set, variant.main_type)),
                         CalibrationOf(row, variant, instruction_set)});
    }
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
