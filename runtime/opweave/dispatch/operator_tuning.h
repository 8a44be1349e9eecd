// Converts between a row's typed tuning values and the registry's named ones.
#pragma once

#include <array>

#include "opweave/base/operator_row.h"
#include "opweave/tuning/schema.h"

namespace opweave::runtime {

struct TuningField {
  const char* name;
  int64_t ElementwiseTuning::*member;
};

inline constexpr TuningField kParallelMinBytes{"parallel_min_bytes", &ElementwiseTuning::parallel_min_bytes};
inline constexpr TuningField kTaskBytes{"task_bytes", &ElementwiseTuning::task_bytes};
inline constexpr TuningField kStreamingMinBytes{"streaming_min_bytes",
                                                &ElementwiseTuning::streaming_min_bytes};
inline constexpr std::array kTuningFields = {kParallelMinBytes, kTaskBytes, kStreamingMinBytes};

/// The implementation of a CPU kernel is the name of its instruction set.
KernelTuningKey TuningKeyOf(const OperatorRow& row, InstructionSet instruction_set, int32_t element_type);

KernelTuningParameters NamedTuning(const KernelTuningKey& key, const ElementwiseTuning& tuning);
ElementwiseTuning TypedTuning(const KernelTuningParameters& parameters);

/// The row's defaults, with a hook that holds values to its ranges.
KernelTuningSchema TuningSchemaOf(const OperatorRow& row, const KernelTuningKey& key);

}  // namespace opweave::runtime
