// The drivers behind the generated tests.
#pragma once

#include <cstddef>
#include <vector>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"
#include "support/test_tensors.h"

namespace opweave::testing {

/// Computes one element of each output from one of each input. `elements` lists inputs, then outputs.
using EvaluateElement = void (*)(const runtime::AttributeValue* attributes, void* const* elements);

struct Reference {
  EvaluateElement evaluate;
  int approximations;   ///< How many of the formula's primitives may be off.
  bool keeps_nan_bits;  ///< Whether the formula only moves its values.
};

/// -1, 0 or 1: the side on which the reference's next approximation errs. A kernel's result must lie within
/// the range that such errors can give, so a formula without approximations must match exactly.
int NextErrorDirection();

/// Runs one variant on every instruction set, serial and threaded, over tails, broadcasts, empty tensors,
/// special values and attribute settings.
void CheckAgainstReference(const runtime::OperatorRow& row, size_t variant, const Reference& reference);

struct Expected {
  Tensor values;                   ///< Floats are in float64, as the spec writes them.
  std::vector<double> tolerances;  ///< One per element, for floats.
};

void CheckExample(const runtime::OperatorRow& row, const std::vector<runtime::AttributeValue>& attributes,
                  const std::vector<Tensor>& inputs, const std::vector<Expected>& outputs);

}  // namespace opweave::testing
