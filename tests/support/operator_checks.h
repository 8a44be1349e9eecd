// The drivers behind the generated tests.
#pragma once

#include <cstddef>
#include <vector>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"
#include "support/reference_trial.h"

namespace opweave::testing {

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
