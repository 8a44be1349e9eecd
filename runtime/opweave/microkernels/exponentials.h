#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// For T of float or double.
template <class T>
struct ExponentialMicrokernels {
  /// Replaces each value by its exponential.
  void (*exponentiate)(T* values, int64_t count);
  /// Subtracts the logarithm of the sum of the row's exponentials from each value.
  void (*log_softmax)(T* row, int64_t length);
};

template <class T>
const ExponentialMicrokernels<T>& ExponentialsFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
