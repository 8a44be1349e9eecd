// Holds the NEON loops to the scalar references. It links only the lowest layer, so it can be cross-compiled
// with no library but Highway's headers.
#include <cstdio>
#include <map>
#include <string>

#include "opweave/dispatch/registration.h"
#include "opweave/kernels.h"
#include "support/reference_primitives.h"
#include "support/template_cases.h"
// The references need the primitives.
#include "opweave/cuda_references.inc"

namespace opweave::runtime {

std::map<std::string, const OperatorRow*> rows_with_loops;

/// Stands in for the core's function.
void RegisterOperatorRows(std::span<const OperatorRow* const> rows) {
  for (const OperatorRow* row : rows) rows_with_loops[row->kernel] = row;
}

}  // namespace opweave::runtime

int main() try {
  using namespace opweave::runtime;
  using namespace opweave::testing;
  opweave::kernel::RegisterKernelFunctions();
  // Built for Arm, this is NEON; elsewhere the program checks the baseline.
  const auto set =
      rows_with_loops.begin()->second->loops[static_cast<size_t>(InstructionSet::kNeon)] != nullptr
          ? InstructionSet::kNeon
          : InstructionSet::kBaseline;
  for (const VariantReference& item : opweave::reference::kCudaVariants) {
    const OperatorRow& row = *rows_with_loops.at(item.row->kernel);
    const BoundOperator bound(row, set, nullptr, std::vector(row.variants.size(), row.tuning->cpu.defaults));
    const std::vector<NamedRunner> runners = {
        {row.name, [&](const auto& inputs, const AttributeValue* attributes, const auto& outputs) {
           bound.Run(ViewsOf(inputs), attributes, ViewsOf(outputs));
         }}};
    row.rule != nullptr ? CheckTemplate(row, item.variant, runners, Sizes::kSmall)
                        : CheckFormula(row, item.variant, item.reference, runners);
  }
  std::printf("%zu variants passed on %s\n", std::size(opweave::reference::kCudaVariants),
              set == InstructionSet::kNeon ? "neon" : "the baseline");
  return 0;
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
