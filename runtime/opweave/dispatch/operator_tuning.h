// Converts between a row's typed tuning values and the registry's named ones.
#pragma once

#include <array>

#include "opweave/base/operator_row.h"
#include "opweave/tuning/schema.h"

namespace opweave::runtime {

template <class Values>
struct TuningField {
  const char* name;
  int64_t Values::*member;
  bool is_optional = false;  ///< Whether 0 means that the operator has no such value.

  bool IsIn(const Values& values) const { return !is_optional || values.*member != 0; }
};

using CpuField = TuningField<CpuTuning>;
inline constexpr CpuField kParallelMinBytes{"parallel_min_bytes", &CpuTuning::parallel_min_bytes};
inline constexpr CpuField kTaskBytes{"task_bytes", &CpuTuning::task_bytes};
inline constexpr CpuField kStreamingMinBytes{"streaming_min_bytes", &CpuTuning::streaming_min_bytes};
inline constexpr CpuField kQueryTile{"query_tile", &CpuTuning::query_tile, true};

constexpr auto FieldsOf(const CpuTuning& /*values*/) {
  return std::array{kParallelMinBytes, kTaskBytes, kStreamingMinBytes, kQueryTile};
}

constexpr auto FieldsOf(const CudaTuning& /*values*/) {
  return std::array<TuningField<CudaTuning>, 2>{
      {{"block_size", &CudaTuning::block_size}, {"work_per_thread", &CudaTuning::work_per_thread}}};
}

/// The implementation of a CPU kernel is the name of its instruction set, and that of a CUDA kernel is
/// "cuda".
KernelTuningKey TuningKeyOf(const OperatorRow& row, InstructionSet instruction_set, int32_t element_type);
KernelTuningKey CudaTuningKeyOf(const OperatorRow& row, int32_t element_type);

template <class Values>
KernelTuningParameters NamedTuning(const KernelTuningKey& key, const Values& values) {
  KernelTuningParameters parameters{key, {}};
  for (const auto& field : FieldsOf(values)) {
    if (field.IsIn(values)) parameters.values[field.name] = values.*field.member;
  }
  return parameters;
}

template <class Values>
Values TypedTuning(const KernelTuningParameters& parameters) {
  Values values{};
  for (const auto& field : FieldsOf(values)) {
    if (!field.is_optional || parameters.values.contains(field.name))
      values.*field.member = parameters.Get<int64_t>(field.name);
  }
  return values;
}

/// The row's defaults for the key's device, with a hook that holds values to their ranges.
KernelTuningSchema TuningSchemaOf(const OperatorRow& row, const KernelTuningKey& key);

}  // namespace opweave::runtime
