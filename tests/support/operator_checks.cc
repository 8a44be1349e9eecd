#include "support/operator_checks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "opweave/base/error.h"
#include "opweave/elementwise/operator.h"
#include "opweave/platform/instruction_set.h"
#include "opweave/platform/thread_pool.h"
#include "support/operator_cases.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// A bit per approximation, lowest first, set where it errs upward. None means that all are exact.
std::optional<uint64_t> error_pattern;

std::vector<std::optional<uint64_t>> ErrorPatterns(int approximations) {
  std::vector<std::optional<uint64_t>> patterns = {std::nullopt};
  if (approximations == 0) return patterns;
  patterns.emplace_back(~uint64_t{0});
  std::mt19937_64 random(1);
  for (uint64_t index = 0; index + 1 < uint64_t{1} << std::min(approximations, 4); ++index) {
    patterns.emplace_back(approximations <= 4 || index == 0 ? index : random());
  }
  return patterns;
}

std::vector<TensorView> ViewsOf(const std::vector<Tensor>& tensors) {
  std::vector<TensorView> views(tensors.size());
  std::transform(tensors.begin(), tensors.end(), views.begin(),
                 [](const Tensor& tensor) { return tensor.view(); });
  return views;
}

Shape BroadcastTogether(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  for (size_t back = 1; back <= b.size(); ++back) {
    if (b[b.size() - back] != 1) a[a.size() - back] = b[b.size() - back];
  }
  return a;
}

Tensor Transposed(const Tensor& tensor, const std::vector<int32_t>& permutation) {
  Shape shape;
  Shape strides;
  for (const int32_t axis : permutation) {
    shape.push_back(tensor.shape()[axis]);
    strides.push_back(ElementCount(Dims(tensor.shape()).subspan(axis + 1)));
  }
  return permutation.empty() ? tensor
                             : Tensor::Borrow(tensor.element_type(), shape, tensor.data(), strides).Clone();
}

/// One case, with what the reference makes of it.
class Trial {
 public:
  Trial(const OperatorRow& row, const VariantRow& variant, const Reference& reference,
        const OperatorCase& given)
      : row_(row), variant_(variant), reference_(reference), given_(given), allowed_(row.outputs.size()) {
    for (const std::optional<uint64_t>& pattern : ErrorPatterns(reference.approximations)) Evaluate(pattern);
  }

  /// Runs into fresh outputs or, if `in_place`, with the first output over an input that it can replace.
  void Check(const ElementwiseOperator& bound, bool in_place, size_t offset) const {
    std::vector<Tensor> inputs = given_.inputs;
    std::vector<Tensor> outputs;
    outputs.reserve(allowed_.size());
    for (const auto& allowed : allowed_)
      outputs.push_back(TightTensor(allowed[0].element_type(), allowed[0].shape(), offset));
    if (in_place) {
      const auto fits = [&](const Tensor& tensor) { return tensor.shape() == outputs[0].shape(); };
      const auto input = std::find_if(inputs.begin(), inputs.end(), [&](const Tensor& tensor) {
        return fits(tensor) && tensor.element_type() == outputs[0].element_type();
      });
      if (input == inputs.end() || !given_.permutation.empty() ||
          !std::all_of(outputs.begin(), outputs.end(), fits))
        return;
      outputs[0] = *input = input->Clone();
    }
    bound.Run(ViewsOf(inputs), given_.attributes.data(), ViewsOf(outputs));
    for (size_t output = 0; output < outputs.size(); ++output) {
      for (int64_t index = 0; index < outputs[output].size(); ++index) {
        if (Accepts(allowed_[output], outputs[output], index)) continue;
        FAIL() << row_.outputs[output].name << "[" << index << "] is " << TextAt(outputs[output], index)
               << ", not " << TextAt(allowed_[output][0], index) << (in_place ? " in place" : "")
               << "; inputs:" << InputsAt(output, index);
      }
    }
  }

 private:
  Shape ShapeOf(size_t output) const {
    Shape shape;
    for (size_t input = 0; input < given_.inputs.size(); ++input) {
      if (Reads(output, input)) shape = BroadcastTogether(shape, given_.inputs[input].shape());
    }
    return shape;
  }

  bool Reads(size_t output, size_t input) const {
    return (row_.outputs[output].depends_on >> input & 1U) != 0;
  }

  void Evaluate(const std::optional<uint64_t>& pattern) {
    const size_t input_count = given_.inputs.size();
    std::vector<Tensor> spare;
    for (size_t operand = 0; operand < input_count + allowed_.size(); ++operand)
      spare.push_back(TightTensor(variant_.types[operand], {}));
    for (size_t output = 0; output < allowed_.size(); ++output) {
      const Tensor result(variant_.types[input_count + output], ShapeOf(output));
      void* elements[kMaxOperands];
      for (size_t operand = 0; operand < spare.size(); ++operand)
        elements[operand] = ElementAt(spare[operand], 0);
      for (int64_t index = 0; index < result.size(); ++index) {
        for (size_t input = 0; input < input_count; ++input) {
          const Tensor& tensor = given_.inputs[input];
          if (Reads(output, input))
            elements[input] = ElementAt(tensor, BroadcastIndex(index, result.shape(), tensor.shape()));
        }
        elements[input_count + output] = ElementAt(result, index);
        error_pattern = pattern;
        reference_.evaluate(given_.attributes.data(), elements);
      }
      allowed_[output].push_back(Transposed(result, given_.permutation));
    }
  }

  bool Accepts(const std::vector<Tensor>& allowed, const Tensor& actual, int64_t index) const {
    if (actual.element_type() == kString) return TextAt(actual, index) == TextAt(allowed[0], index);
    const auto same_bits = [&](const Tensor& expected) {
      return std::memcmp(ElementAt(actual, index), ElementAt(expected, index),
                         ElementSize(actual.element_type())) == 0;
    };
    if (std::any_of(allowed.begin(), allowed.end(), same_bits)) return true;
    if (!IsReal(actual.element_type()) || reference_.keeps_nan_bits) return false;
    const double value = RealAt(actual, index);
    const auto some = [&](const auto& holds) {
      return std::any_of(allowed.begin(), allowed.end(),
                         [&](const Tensor& expected) { return holds(RealAt(expected, index)); });
    };
    if (std::isnan(value)) return some([](double expected) { return std::isnan(expected); });
    return some([&](double expected) { return expected < value; }) &&
           some([&](double expected) { return expected > value; });
  }

  std::string InputsAt(size_t output, int64_t index) const {
    std::string text;
    for (size_t input = 0; input < given_.inputs.size(); ++input) {
      const Tensor& tensor = given_.inputs[input];
      text += " " + ShapeText(tensor.shape());
      if (Reads(output, input) && given_.permutation.empty()) {
        text += "=" + TextAt(tensor, BroadcastIndex(index, ShapeOf(output), tensor.shape()));
      }
    }
    return text;
  }

  const OperatorRow& row_;
  const VariantRow& variant_;
  const Reference& reference_;
  const OperatorCase& given_;
  std::vector<std::vector<Tensor>> allowed_;  ///< By output, then by error pattern.
};

/// The operator on each instruction set: once on one thread, and once threaded and streaming at any size.
std::vector<std::pair<std::string, ElementwiseOperator>> EveryWayToRun(const OperatorRow& row) {
  static const auto kPool = platform::SharedThreadPool(3);
  const std::vector<ElementwiseTuning> defaults(row.variants.size(), row.tuning->defaults);
  const std::vector<ElementwiseTuning> eager(row.variants.size(), {0, 2048, 0});
  std::vector<std::pair<std::string, ElementwiseOperator>> ways;
  for (const InstructionSet set : platform::SupportedInstructionSets()) {
    const std::string name(platform::InstructionSetName(set));
    ways.emplace_back(name, ElementwiseOperator(row, set, nullptr, defaults));
    ways.emplace_back(name + ", threaded", ElementwiseOperator(row, set, kPool.get(), eager));
  }
  return ways;
}

}  // namespace

int NextErrorDirection() {
  if (!error_pattern) return 0;
  const bool upward = (*error_pattern & 1U) != 0;
  error_pattern = std::rotr(*error_pattern, 1);
  return upward ? 1 : -1;
}

void CheckAgainstReference(const OperatorRow& row, size_t variant, const Reference& reference) {
  const auto ways = EveryWayToRun(row);
  size_t offset = 0;
  for (const OperatorCase& given : MakeOperatorCases(row, row.variants[variant])) {
    const Trial trial(row, row.variants[variant], reference, given);
    for (const auto& [name, bound] : ways) {
      SCOPED_TRACE(name + ", " + given.description);
      for (const bool in_place : {false, true})
        ASSERT_NO_FATAL_FAILURE(trial.Check(bound, in_place, offset++ % 7));
    }
  }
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
