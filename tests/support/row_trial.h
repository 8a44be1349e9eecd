// Holds a row formula's kernel to a scalar reference, which takes one sweep at a time over whole tensors.
#pragma once

#include "support/reference_trial.h"

namespace opweave::testing {

/// Runs the spec's sample with each number of elements. Throws Error at the first element that is wrong.
void CheckRowFormula(const runtime::OperatorRow& row, size_t variant, const Reference& reference,
                     const std::vector<NamedRunner>& runners, std::initializer_list<int64_t> sizes);

}  // namespace opweave::testing
