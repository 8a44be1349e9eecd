#pragma once

#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/dispatch/dispatch_table.h"

namespace opweave::runtime {

/// Adds generated rows to the dispatch table, under each of their domains. Also registers a tuning schema and
/// a calibration callback for each element type and each instruction set that this processor runs. The
/// rows must stay in memory. Throws if one is registered already.
void RegisterOperatorRows(std::span<const OperatorRow* const> rows, Origin origin = Origin::kUser,
                          OnRepeat on_repeat = OnRepeat::kFail);

}  // namespace opweave::runtime
