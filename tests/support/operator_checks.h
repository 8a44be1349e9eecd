// The drivers behind the generated tests.
#pragma once

#include <cstddef>
#include <vector>

#include "opweave/base/operator_row.h"
#include "opweave/base/value.h"
#include "support/reference_trial.h"

namespace opweave::testing {

/// Runs one variant on every instruction set, serial and threaded, over tails, broadcasts, empty tensors,
/// special values and attribute settings.
void CheckAgainstReference(const runtime::OperatorRow& row, size_t variant, const Reference& reference);

/// Runs a routine's sample call at several sizes. Threads, strided inputs and the caller's own outputs must
/// change no bit, and another instruction set only the rounding.
void CheckRoutine(const runtime::OperatorRow& row, size_t variant);

using runtime::Sequence;

struct Expected {
  int32_t element_type;
  Tensor values;                   ///< Floats are in float64, as the spec writes them.
  std::vector<double> tolerances;  ///< One per element, for floats.
};

/// `outputs` has an entry for each tensor of a sequence, which counts as one of the `output_count`.
void CheckExample(const runtime::OperatorRow& row, const std::vector<runtime::AttributeValue>& attributes,
                  const std::vector<runtime::Value>& inputs, const std::vector<Expected>& outputs,
                  size_t output_count);

}  // namespace opweave::testing
