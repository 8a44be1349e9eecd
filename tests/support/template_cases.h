// Cases and scalar references for the routines that also run on CUDA.
#pragma once

#include <vector>

#include "support/reference_trial.h"

namespace opweave::testing {

/// For an operator that has a reference or runs on CUDA. A row formula that only moves data has them too.
bool HasTemplateCases(const runtime::OperatorRow& row);

enum class Sizes { kSmall, kRealistic };

/// Odd and empty sizes under each attribute setting; with kRealistic, those of real models too.
std::vector<OperatorCase> MakeTemplateCases(const runtime::OperatorRow& row,
                                            const runtime::VariantRow& variant, Sizes sizes);

/// Throws Error at the first element in which a runner differs from the reference.
void CheckTemplate(const runtime::OperatorRow& row, size_t variant, const std::vector<NamedRunner>& runners,
                   Sizes sizes);

}  // namespace opweave::testing
