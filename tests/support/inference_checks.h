#pragma once

#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/base/value.h"

namespace opweave::testing {

/// Holds Infer to the results of a call that ran. It is told everything about the inputs, and then less and
/// less; it must never refuse them, and never state anything false.
void CheckInference(const runtime::OperatorRow& row, const runtime::AttributeValue* attributes,
                    std::span<const runtime::Value> inputs, std::span<const runtime::Value> results);

}  // namespace opweave::testing
