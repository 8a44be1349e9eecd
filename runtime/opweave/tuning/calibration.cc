#include "opweave/tuning/calibration.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/tuning/registry.h"

namespace opweave::runtime {
namespace {

template <class T>
bool Allows(const std::vector<T>& wanted, const T& actual) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), actual) != wanted.end();
}

void AddToReport(const KernelTuningKey& key, const CalibrationReporter& reporter,
                 CalibrationBatchReport& report) {
  for (const std::string& message : reporter.diagnostics()) report.diagnostics.push_back({key, message});
  for (const CalibrationGain& gain : reporter.gains()) report.gains.push_back({key, gain});
  report.resources.push_back(
      {key, reporter.benchmark_cases(), reporter.peak_memory_bytes(), reporter.measured_duration_ns()});
}

}  // namespace

void CalibrationReporter::AddDiagnostic(std::string message) { diagnostics_.push_back(std::move(message)); }

void CalibrationReporter::RecordBenchmark(uint64_t memory_bytes, uint64_t duration_ns) {
  ++benchmark_cases_;
  peak_memory_bytes_ = std::max(peak_memory_bytes_, memory_bytes);
  measured_duration_ns_ += duration_ns;
}

void CalibrationReporter::RecordGain(CalibrationGain gain) { gains_.push_back(std::move(gain)); }

void CalibrationReporter::RecordBusy() {
  was_busy_ = true;
  AddDiagnostic("the machine is too busy to tell which values are faster");
}

bool KernelCalibrationSelection::Matches(const KernelTuningKey& key) const {
  return (!library || *library == key.library) && Allows(kernels, key.kernel) &&
         Allows(implementations, key.implementation) && Allows(element_types, key.element_type) &&
         (!device || *device == key.device) && (!also || also(key));
}

CpuExecutionDescriptor WithinThreadBudget(CpuExecutionDescriptor execution,
                                          const CalibrationOptions& options) {
  if (options.maximum_threads) {
    execution.effective_threads = std::min(execution.effective_threads, *options.maximum_threads);
  }
  if (execution.effective_threads == 0) Fail("calibration needs at least one thread");
  return execution;
}

CalibrationBatchReport CalibrateKernels(KernelTuningRegistry& registry,
                                        const KernelCalibrationSelection& selection,
                                        const CalibrationOptions& options) {
  CalibrationBatchReport report;
  report.execution = WithinThreadBudget(options.execution ? *options.execution : CurrentExecution(), options);
  const KernelTuningRegistrySnapshot before = registry.Snapshot();
  std::vector<std::pair<KernelTuningKey, KernelCalibrationFunction>> selected;
  for (const KernelTuningKey& key : registry.RegisteredKeys()) {
    if (!selection.Matches(key)) continue;
    if (selection.only_missing && before.HasPublishedProfile(key, report.execution)) {
      report.skipped.push_back(key);
    } else if (auto function = registry.FindCalibrationFunction(key)) {
      selected.emplace_back(key, std::move(function));
    } else {
      report.unsupported.push_back(key);
    }
  }

  CalibrationReporter::SharedResults shared_results;
  size_t done = 0;
  for (const auto& [key, function] : selected) {
    if (options.on_progress) options.on_progress(key, done++, selected.size());
    CalibrationReporter reporter(&shared_results);
    KernelTuningParameters values = function(key, report.execution, options, reporter);
    registry.FindSchema(key)->Validate(values);
    if (reporter.was_busy()) report.inconclusive.push_back(key);
    if (!reporter.was_busy() || !before.HasPublishedProfile(key, report.execution))
      report.calibrated.push_back(std::move(values));
    AddToReport(key, reporter, report);
  }
  report.published_generation = report.calibrated.empty()
                                    ? before.generation()
                                    : registry.PublishCalibrated({{report.execution, report.calibrated}});
  return report;
}

CalibrationBatchReport CalibrateRegisteredKernels(const KernelCalibrationSelection& selection,
                                                  const CalibrationOptions& options) {
  return CalibrateKernels(GetKernelTuningRegistry(), selection, options);
}

}  // namespace opweave::runtime
