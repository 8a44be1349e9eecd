#pragma once

#include "opweave/base/operator_row.h"
#include "opweave/tuning/calibration.h"

namespace opweave::runtime {

/// The callback that measures the tuning values of one variant on one instruction set. Within a batch,
/// variants with the same tuning profile and operand widths share one measurement.
KernelCalibrationFunction CalibrationOf(const OperatorRow& row, const VariantRow& variant,
                                        InstructionSet instruction_set);

}  // namespace opweave::runtime
