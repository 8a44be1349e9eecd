#include "support/reference_trial.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "opweave/base/error.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// Three bits per approximation, lowest first: its error as a signed number of steps.
uint64_t error_pattern;

std::vector<uint64_t> ErrorPatterns(int approximations) {
  constexpr uint64_t kUp = 3;
  constexpr uint64_t kDown = 5;
  // Rounding makes a formula jump, so one approximation is tried at every step.
  if (approximations <= 1)
    return approximations == 0 ? std::vector<uint64_t>{0} : std::vector<uint64_t>{0, 1, 2, kUp, kDown, 6, 7};
  std::vector<uint64_t> patterns = {0};
  std::mt19937_64 random(1);
  const uint64_t count = uint64_t{1} << std::min(approximations, 4);
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t upward =
        index + 1 == count ? ~uint64_t{0} : (approximations <= 4 || index == 0 ? index : random());
    uint64_t& pattern = patterns.emplace_back();
    for (int place = 0; place < 21; ++place)
      pattern |= ((upward >> place & 1U) != 0 ? kUp : kDown) << 3 * place;
  }
  return patterns;
}

/// The strings of an operator that parses them.
void FillWithNumerals(const Tensor& strings) {
  constexpr const char* kNumerals[] = {"0",   "-0",    "7",    " 12", "+3.5", "-200.25", "1e3",
                                       "0.1", "1E-50", "3e20", "INF", "-inf", "NaN"};
  for (int64_t index = 0; index < strings.size(); ++index)
    *static_cast<std::string*>(ElementAt(strings, index)) = kNumerals[index % std::size(kNumerals)];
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
    for (const uint64_t pattern : ErrorPatterns(reference.approximations)) Evaluate(pattern);
  }

  /// Runs into fresh outputs or, if `in_place`, with the first output over an input that it can replace.
  void Check(const RunOnHostTensors& run, bool in_place, size_t offset) const {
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
    run(inputs, given_.attributes.data(), outputs);
    for (size_t output = 0; output < outputs.size(); ++output) {
      for (int64_t index = 0; index < outputs[output].size(); ++index) {
        if (Accepts(allowed_[output], outputs[output], index)) continue;
        Fail(row_.outputs[output].name, "[", index, "] is ", TextAt(outputs[output], index), ", not ",
             TextAt(allowed_[output][0], index), in_place ? " in place" : "",
             "; inputs:", InputsAt(output, index));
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

  void Evaluate(uint64_t pattern) {
    const size_t input_count = given_.inputs.size();
    std::vector<Tensor> spare;
    spare.reserve(input_count + allowed_.size());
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

}  // namespace

std::vector<TensorView> ViewsOf(const std::vector<Tensor>& tensors) {
  std::vector<TensorView> views(tensors.size());
  std::transform(tensors.begin(), tensors.end(), views.begin(),
                 [](const Tensor& tensor) { return tensor.view(); });
  return views;
}

int NextError() {
  const auto bits = static_cast<int>(error_pattern & 7U);
  error_pattern = error_pattern >> 3 | (error_pattern & 7U) << 60;
  return bits < 4 ? bits : bits - 8;
}

void CheckFormula(const OperatorRow& row, size_t variant, const Reference& reference,
                  const std::vector<NamedRunner>& runners) {
  size_t offset = 0;
  for (const OperatorCase& given : MakeOperatorCases(row, row.variants[variant])) {
    for (const Tensor& input : given.inputs) {
      if (reference.reads_numerals && input.element_type() == kString) FillWithNumerals(input);
    }
    const Trial trial(row, row.variants[variant], reference, given);
    for (const NamedRunner& runner : runners) {
      WithPlace(runner.name + ", " + given.description, [&] {
        for (const bool in_place : {false, true}) trial.Check(runner.run, in_place, offset++ % 7);
      });
    }
  }
}

}  // namespace opweave::testing
