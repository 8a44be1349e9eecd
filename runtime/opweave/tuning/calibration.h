// Calibration callbacks, and running a batch of them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "opweave/tuning/parameters.h"

namespace opweave::runtime {

class KernelTuningRegistry;

/// Limits that each callback keeps to. 0 leaves a limit to the callback.
struct CalibrationOptions {
  std::optional<CpuExecutionDescriptor> execution = {};  ///< By default, CurrentExecution().
  uint64_t maximum_duration_ms = 0;
  uint64_t maximum_memory_bytes = 0;
  std::optional<uint32_t> maximum_threads = {};
  /// Called before each key, with how many are done. An exception from it cancels the batch.
  std::function<void(const KernelTuningKey& next, size_t done, size_t total)> on_progress = {};
  /// Whether other work would spoil a measurement on that many threads. By default, platform::IsTooBusyFor.
  std::function<bool(uint32_t threads)> is_busy = {};
};

/// How much faster a chosen value ran than the default, at a size where the two differ.
struct CalibrationGain {
  std::string parameter;
  uint64_t problem_size = 0;
  double speedup = 1;
};

/// What one callback measured, for the callbacks of the same batch whose kernels behave alike.
struct SharedCalibration {
  KernelTuningParameters parameters;
  std::vector<CalibrationGain> gains;
  bool was_busy = false;
};

/// Collects what one callback has to say.
class CalibrationReporter {
 public:
  using SharedResults = std::map<std::string, SharedCalibration>;

  CalibrationReporter() = default;
  explicit CalibrationReporter(SharedResults* shared_results) : shared_results_(shared_results) {}

  void AddDiagnostic(std::string message);
  void RecordBenchmark(uint64_t memory_bytes, uint64_t duration_ns);
  void RecordGain(CalibrationGain gain);
  /// The machine was too busy to tell, so the result must not replace values that are published already.
  void RecordBusy();

  const std::vector<std::string>& diagnostics() const noexcept { return diagnostics_; }
  uint64_t benchmark_cases() const noexcept { return benchmark_cases_; }
  uint64_t peak_memory_bytes() const noexcept { return peak_memory_bytes_; }
  uint64_t measured_duration_ns() const noexcept { return measured_duration_ns_; }
  const std::vector<CalibrationGain>& gains() const noexcept { return gains_; }
  bool was_busy() const noexcept { return was_busy_; }

  /// The batch's results, under names that the callbacks choose; null outside a batch.
  SharedResults* shared_results() const noexcept { return shared_results_; }

 private:
  std::vector<std::string> diagnostics_;
  uint64_t benchmark_cases_ = 0;
  uint64_t peak_memory_bytes_ = 0;
  uint64_t measured_duration_ns_ = 0;
  std::vector<CalibrationGain> gains_;
  SharedResults* shared_results_ = nullptr;
  bool was_busy_ = false;
};

using KernelCalibrationFunction = std::function<KernelTuningParameters(
    const KernelTuningKey&, const CpuExecutionDescriptor&, const CalibrationOptions&, CalibrationReporter&)>;

/// A filter on keys. An empty field allows everything.
struct KernelCalibrationSelection {
  std::optional<std::string> library = {};
  std::vector<std::string> kernels = {};
  std::vector<std::string> implementations = {};
  std::vector<int32_t> element_types = {};
  std::optional<Device> device = {};
  bool only_missing = false;  ///< Whether a batch skips keys that have a published profile.
  std::function<bool(const KernelTuningKey&)> also = {};  ///< A further test.

  bool Matches(const KernelTuningKey& key) const;
};

struct KernelCalibrationDiagnostic {
  KernelTuningKey key;
  std::string message;
};

struct KernelCalibrationResourceUsage {
  KernelTuningKey key;
  uint64_t benchmark_cases = 0;
  uint64_t peak_memory_bytes = 0;
  uint64_t measured_duration_ns = 0;
};

struct KernelCalibrationGain {
  KernelTuningKey key;
  CalibrationGain gain;
};

struct CalibrationBatchReport {
  uint64_t published_generation = 0;  ///< The current generation if nothing was calibrated.
  std::vector<KernelTuningParameters> calibrated;
  std::vector<KernelTuningKey> skipped;      ///< Left out by `only_missing`.
  std::vector<KernelTuningKey> unsupported;  ///< With a schema but no callback.
  std::vector<KernelCalibrationDiagnostic> diagnostics;
  std::vector<KernelCalibrationResourceUsage> resources;
  std::vector<KernelCalibrationGain> gains;
  CpuExecutionDescriptor execution;  ///< What the profiles were published for.
  /// The machine was too busy to tell. Each keeps its published values, or else is calibrated to its
  /// defaults.
  std::vector<KernelTuningKey> inconclusive;

  std::span<const KernelTuningParameters> successful_profiles() const noexcept { return calibrated; }
};

/// Runs the selected callbacks of the process's registry and publishes their results as one generation.
/// If any callback throws or returns invalid values, the exception passes on and nothing is published.
CalibrationBatchReport CalibrateRegisteredKernels(const KernelCalibrationSelection& selection = {},
                                                  const CalibrationOptions& options = {});

/// The same for any registry.
CalibrationBatchReport CalibrateKernels(KernelTuningRegistry& registry,
                                        const KernelCalibrationSelection& selection,
                                        const CalibrationOptions& options);

/// `execution` with no more threads than the options allow. Throws if that leaves none.
CpuExecutionDescriptor WithinThreadBudget(CpuExecutionDescriptor execution,
                                          const CalibrationOptions& options);

}  // namespace opweave::runtime
