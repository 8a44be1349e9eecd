#include "support/operator_checks.h"

#include <gtest/gtest.h>

#include <cmath>

#include "opweave/base/error.h"
#include "opweave/call/bound_operator.h"
#include "opweave/platform/instruction_set.h"
#include "opweave/platform/thread_pool.h"
#include "support/assertions.h"
#include "support/template_cases.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// The operator on each instruction set: once on one thread, and once threaded and streaming at any size.
std::vector<std::pair<std::string, BoundOperator>> EveryWayToRun(const OperatorRow& row) {
  static const auto kPool = platform::SharedThreadPool(3);
  const std::vector<CpuTuning> defaults(row.variants.size(), row.tuning->cpu.defaults);
  const std::vector<CpuTuning> eager(row.variants.size(), {0, 2048, 0});
  std::vector<std::pair<std::string, BoundOperator>> ways;
  for (const InstructionSet set : platform::SupportedInstructionSets()) {
    const std::string name(platform::InstructionSetName(set));
    ways.emplace_back(name, BoundOperator(row, set, nullptr, defaults));
    ways.emplace_back(name + ", threaded", BoundOperator(row, set, kPool.get(), eager));
  }
  return ways;
}

}  // namespace

void CheckAgainstReference(const OperatorRow& row, size_t variant, const Reference& reference) {
  std::vector<NamedRunner> runners;
  for (const auto& way : EveryWayToRun(row)) {
    runners.push_back({way.first, [bound = way.second](const auto& inputs, const AttributeValue* attributes,
                                                       const auto& outputs) {
                         bound.Run(ViewsOf(inputs), attributes, ViewsOf(outputs));
                       }});
  }
  // Realistic sizes are slow, so a template gets them in its first type, unless all are wanted.
  const Sizes sizes = variant == 0 || Exhaustive() ? Sizes::kRealistic : Sizes::kSmall;
  EXPECT_NO_THROW(row.rule != nullptr ? CheckTemplate(row, variant, runners, sizes)
                                      : CheckFormula(row, variant, reference, runners));
}

void CheckExample(const OperatorRow& row, const std::vector<AttributeValue>& attributes,
                  const std::vector<Tensor>& inputs, const std::vector<Expected>& outputs) {
  for (const auto& [name, bound] : EveryWayToRun(row)) {
    SCOPED_TRACE(name);
    std::vector<Tensor> results(outputs.size());
    bound.RunIntoNew(ViewsOf(inputs), attributes.data(), results);
    for (size_t output = 0; output < outputs.size(); ++output) {
      const auto& [expected, tolerances] = outputs[output];
      ASSERT_EQ(results[output].shape(), expected.shape());
      for (int64_t index = 0; index < expected.size(); ++index) {
        if (tolerances.empty()) {
          EXPECT_EQ(TextAt(results[output], index), TextAt(expected, index));
          continue;
        }
        const double actual = RealAt(results[output], index);
        const double wanted = RealAt(expected, index);
        EXPECT_TRUE(actual == wanted || std::abs(actual - wanted) <= tolerances[index] ||
                    (std::isnan(actual) && std::isnan(wanted)))
            << row.outputs[output].name << "[" << index << "] is " << actual << ", not " << wanted;
      }
    }
  }
}

}  // namespace opweave::testing
