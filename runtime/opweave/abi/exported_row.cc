#include "opweave/abi/exported_row.h"

namespace opweave::runtime {
namespace {

format_1::TuningRow ExportTuning(const TuningRow& tuning) {
  constexpr auto kCpu = RowConversion::CpuValues<format_1::CpuTuning, CpuTuning>;
  constexpr auto kCuda = RowConversion::CudaValues<format_1::CudaTuning, CudaTuning>;
  return {.profile = tuning.profile,
          .abi = tuning.abi,
          .cpu = {kCpu(tuning.cpu.defaults), kCpu(tuning.cpu.minimum), kCpu(tuning.cpu.maximum)},
          .cuda = {kCuda(tuning.cuda.defaults), kCuda(tuning.cuda.minimum), kCuda(tuning.cuda.maximum)}};
}

}  // namespace

ExportedRow::ExportedRow(const runtime::OperatorRow& original)
    : original_(original), tuning_(ExportTuning(*original.tuning)) {
  conversion_.ConvertCommonParts(original, *this);
  permutation = original.transpose.permutation;
  transposes_when = original.transpose.when;
  rule = nullptr;
  routine = original.routine;
  tuning = &tuning_;
}

}  // namespace opweave::runtime
