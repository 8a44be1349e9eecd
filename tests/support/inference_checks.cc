#include "support/inference_checks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "opweave/base/error.h"
#include "opweave/op/dims.h"
#include "opweave/op/inference.h"

namespace opweave::testing {
namespace {

using namespace runtime;
using ops::Facts;

/// Equal lengths get the same symbol.
constexpr int64_t SymbolFor(int64_t length) { return ops::kUnknown - 1 - length; }

void ExpectTrueOf(const Value& result, const Facts& facts) {
  if (!result.is_tensor()) {
    EXPECT_EQ(facts.element_type, kUndefinedType);
    EXPECT_FALSE(facts.shape.has_value());
    return;
  }
  if (facts.element_type != kUndefinedType) {
    EXPECT_EQ(facts.element_type, result.element_type());
  }
  if (!facts.shape.has_value()) return;
  const auto describes = [](int64_t dim, int64_t length) {
    return dim == length || dim == SymbolFor(length) || dim == ops::kUnknown;
  };
  EXPECT_TRUE(std::ranges::equal(*facts.shape, result.tensor().shape(), describes))
      << ShapeText(*facts.shape) << " does not describe " << ShapeText(result.tensor().shape());
}

}  // namespace

void CheckInference(const OperatorRow& row, const AttributeValue* attributes, std::span<const Value> inputs,
                    std::span<const Value> results) {
  const auto check = [&](const std::vector<Facts>& known, const std::string& hidden) {
    SCOPED_TRACE("inference without " + hidden);
    std::vector<const Facts*> given(known.size());
    for (size_t input = 0; input < known.size(); ++input)
      given[input] = inputs[input].is_nothing() ? nullptr : &known[input];
    std::vector<Facts> outputs = ops::Infer(row, given, attributes, results.size());
    for (size_t output = 0; output < results.size(); ++output) ExpectTrueOf(results[output], outputs[output]);
    return outputs;
  };
  std::vector<Facts> all(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].is_tensor()) continue;
    const Tensor& tensor = inputs[input].tensor();
    all[input] = {tensor.element_type(), tensor.shape(), &tensor};
  }
  const std::vector<Facts> best = check(all, "anything hidden");
  const bool infers_shapes = row.routine == nullptr || row.routine->infer != nullptr;
  if (infers_shapes && std::ranges::none_of(inputs, &Value::is_sequence) && results[0].is_tensor()) {
    for (const Facts& facts : best) EXPECT_TRUE(facts.element_type != kUndefinedType && facts.shape);
  }

  std::vector<Facts> symbolic = all;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].is_tensor()) continue;
    const Shape& shape = inputs[input].tensor().shape();
    std::vector<Facts> less = all;
    less[input].constant = nullptr;
    check(less, Concat("the elements of input ", input));
    Shape symbols = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      symbols[axis] = SymbolFor(shape[axis]);
      for (const int64_t stand_in : {symbols[axis], ops::kUnknown}) {
        less[input].shape.emplace(shape)[axis] = stand_in;
        check(less, Concat("axis ", axis, " of input ", input));
      }
    }
    symbolic[input] = {all[input].element_type, symbols};
    check(symbolic, Concat("any length up to input ", input));
    less[input] = {};
    check(less, Concat("any fact of input ", input));
  }
}

}  // namespace opweave::testing
