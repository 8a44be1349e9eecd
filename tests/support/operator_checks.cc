#include "support/operator_checks.h"

#include <gtest/gtest.h>

#include <cmath>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"
#include "opweave/base/window.h"
#include "opweave/call/checks.h"
#include "opweave/call/sample_call.h"
#include "opweave/dispatch/operator_kernel.h"
#include "opweave/platform/instruction_set.h"
#include "opweave/platform/thread_pool.h"
#include "support/assertions.h"
#include "support/inference_checks.h"
#include "support/row_trial.h"
#include "support/template_cases.h"

namespace opweave::testing {
namespace {

using namespace runtime;

std::vector<Value> TensorsAsValues(const std::vector<Tensor>& tensors) {
  std::vector<Value> values(tensors.size());
  for (size_t index = 0; index < tensors.size(); ++index) {
    if (tensors[index].element_type() != kUndefinedType) values[index] = tensors[index];
  }
  return values;
}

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

/// The same elements, at every second place of a tensor twice the size.
Tensor WithGaps(const Tensor& tensor) {
  if (tensor.shape().empty()) return tensor;
  Shape doubled = tensor.shape();
  doubled.push_back(2);
  const auto storage = std::make_shared<Tensor>(TightTensor(tensor.element_type(), doubled));
  Window window(storage->view());
  const TensorView view = window.Select(doubled.size() - 1, 1).view();
  CopyView(tensor.view(), view);
  return Tensor::Borrow(view.element_type, tensor.shape(), view.data,
                        {view.strides, view.strides + view.rank}, storage);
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
  if (row.routine == nullptr) {
    EXPECT_NO_THROW(CheckFormula(row, variant, reference, runners));
  }
  if (reference.sweeps != nullptr) {
    EXPECT_NO_THROW(CheckRowFormula(row, variant, reference, runners, {1, 700, 9000}));
  }
  if (HasTemplateCases(row)) {
    // Realistic sizes are slow, so a template gets them in its first type, unless all are wanted.
    const Sizes sizes = variant == 0 || Exhaustive() ? Sizes::kRealistic : Sizes::kSmall;
    EXPECT_NO_THROW(CheckTemplate(row, variant, runners, sizes));
  }
}

void CheckRoutine(const OperatorRow& row, size_t variant) {
  for (const int64_t elements : {1, 700, 9000}) {
    const SampleShapes sample(row, row.variants[variant], elements);
    const std::vector<Tensor> inputs = sample.MakeInputs();
    std::vector<Tensor> strided;
    std::transform(inputs.begin(), inputs.end(), std::back_inserter(strided), WithGaps);
    std::vector<Tensor> baseline;
    const auto ways = EveryWayToRun(row);
    for (size_t way = 0; way < ways.size(); way += 2) {
      SCOPED_TRACE(Concat(ways[way].first, ", ", elements, " elements"));
      std::vector<Tensor> serial(RequiredOutputs(row));
      ways[way].second.RunIntoNew(ViewsOf(inputs), sample.attributes.data(), serial);
      std::vector<Tensor> threaded;
      threaded.reserve(serial.size());
      for (const Tensor& output : serial)
        threaded.push_back(TightTensor(output.element_type(), output.shape(), 1));
      ways[way + 1].second.Run(ViewsOf(strided), sample.attributes.data(), ViewsOf(threaded));
      if (way == 0) {
        baseline = serial;
        CheckInference(row, sample.attributes.data(), TensorsAsValues(inputs), TensorsAsValues(serial));
      }
      for (size_t output = 0; output < serial.size(); ++output) {
        EXPECT_TRUE(IdenticalTensors(threaded[output], serial[output]));
        EXPECT_NO_THROW(RequireEqualButForRounding(serial[output], baseline[output]));
      }
    }
  }
}

void CheckExample(const OperatorRow& row, const std::vector<AttributeValue>& attributes,
                  const std::vector<Value>& inputs, const std::vector<Expected>& outputs,
                  size_t output_count) {
  std::vector<const Value*> given(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) given[input] = &inputs[input];
  for (const auto& [name, bound] : EveryWayToRun(row)) {
    SCOPED_TRACE(name);
    std::vector<Value> values(output_count);
    bound.RunOnValues(given, attributes.data(), values);
    CheckInference(row, attributes.data(), inputs, values);
    const std::vector<Tensor> results =
        values[0].is_sequence() ? values[0].sequence().tensors() : kernel::TensorsOf(values);
    ASSERT_EQ(results.size(), outputs.size());
    for (size_t output = 0; output < outputs.size(); ++output) {
      const auto& [element_type, expected, tolerances] = outputs[output];
      ASSERT_EQ(results[output].element_type(), element_type);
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
            << OutputRow(row, output).name << "[" << index << "] is " << actual << ", not " << wanted;
      }
    }
  }
}

}  // namespace opweave::testing
