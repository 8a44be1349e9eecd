#include "opweave/dispatch/registration.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "opweave/dispatch/node_preparer.h"
#include "opweave/dispatch/operator_calibration.h"
#include "opweave/dispatch/operator_kernel.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::runtime {
namespace {

/// The core iterates for SequenceMap, whose own kernel only packs the results.
void RegisterAsPacker(const OperatorRow& row) {
  const BoundOperator bound(row, InstructionSet::kBaseline, nullptr,
                            std::vector(row.variants.size(), row.tuning->cpu.defaults));
  RegisterSequenceMapPackFn([bound](const std::vector<Tensor>& results) {
    return kernel::CallWithValues(bound, kernel::Followed({}, results), {})[0];
  });
}

void AddTunableKernels(const OperatorRow& row, std::vector<TunableKernel>& kernels) {
  if (row.routine != nullptr && row.routine->sample.size() == 0) return;
  std::set<int32_t> seen;
  for (const VariantRow& variant : row.variants) {
    if (IsNarrowType(variant.main_type) || !seen.insert(variant.main_type).second) continue;
    for (const InstructionSet instruction_set : platform::SupportedInstructionSets()) {
      kernels.push_back({TuningSchemaOf(row, TuningKeyOf(row, instruction_set, variant.main_type)),
                         CalibrationOf(row, variant, instruction_set)});
    }
    if (row.runs_on_cuda && variant.main_type != kString)
      kernels.push_back({TuningSchemaOf(row, CudaTuningKeyOf(row, variant.main_type)), {}});
  }
}

}  // namespace

void RegisterOperatorRows(std::span<const OperatorRow* const> rows, Origin origin, OnRepeat on_repeat) {
  std::vector<DispatchEntry> entries;
  std::vector<TunableKernel> kernels;
  for (const OperatorRow* row : rows) {
    const KernelFn prepare = [row](const Node& node, int64_t opset, const KernelContext& context) {
      return OnTensors(NodePreparer(context).Prepare(*row, node, opset));
    };
    for (const char* domain : row->domains)
      entries.push_back({domain, row->name, row->since, prepare, row, origin});
    AddTunableKernels(*row, kernels);
  }
  KernelDispatchTable().Register(std::move(entries), on_repeat);
  GetKernelTuningRegistry().RegisterKernels(std::move(kernels), on_repeat == OnRepeat::kReplace);
  for (const OperatorRow* row : rows) {
    if (std::string_view(row->name) == "SequenceMap" && *row->domains[0] == '\0') RegisterAsPacker(*row);
  }
}

}  // namespace opweave::runtime
