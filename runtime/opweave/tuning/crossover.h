// Finds the problem size from which a candidate configuration beats a reference.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "opweave/base/tensor.h"
#include "opweave/tuning/calibration.h"

namespace opweave::runtime {

/// An input that calibration makes up; equal specs give equal data.
struct CalibrationInputSpec {
  int32_t element_type = 0;
  Shape shape;
  uint64_t seed = 0;
};

struct KernelCalibrationCase {
  std::string name;
  uint64_t problem_size = 0;
  std::vector<CalibrationInputSpec> inputs;
  int32_t output_element_type = 0;
  Shape output_shape;
};

struct KernelCalibrationRunner {
  std::function<void(int64_t)> configure;  ///< Sets the parameter under calibration.
  std::function<void(std::span<const Tensor>, Tensor&)> run;
};

struct KernelCalibrationBenchmark {
  KernelTuningParameters portable_parameters;
  std::string parameter_name;  ///< An int64 threshold, in the units of `problem_size`.
  int64_t serial_parameter_value = std::numeric_limits<int64_t>::max();  ///< What the reference is set to.
  std::vector<KernelCalibrationCase> cases;  ///< Those of one size form a group, which wins only if all do.
  KernelCalibrationRunner reference;
  KernelCalibrationRunner candidate;
  int repetitions = 5;
  int required_consecutive_wins = 2;
  double minimum_speedup = 0.05;  ///< A win needs reference time / candidate time >= 1 + this.
  uint64_t default_maximum_duration_ms = 250;
  uint64_t default_maximum_memory_bytes = uint64_t{64} << 20;
  /// Given the reference's output and the candidate's. By default they must be identical.
  std::function<bool(const Tensor&, const Tensor&)> validate_output;
  /// Nanoseconds since any fixed moment; by default the steady clock.
  std::function<uint64_t()> clock;
};

/// Cases for one or two inputs, at sizes that double from `first_elements` up to `maximum_elements`. With
/// two inputs, `include_broadcasting` adds a scalar case and a column-against-row case at each size.
std::vector<KernelCalibrationCase> MakeElementwiseCalibrationCases(int32_t element_type, size_t input_count,
                                                                   int64_t first_elements,
                                                                   int64_t maximum_elements,
                                                                   bool include_broadcasting);

/// Measures groups from the smallest up, the candidate configured with each group's size. Returns the
/// portable parameters with the named one set to the first size of a run of wins, or unchanged if the
/// cases or a budget end first. Throws if an output fails validation.
KernelTuningParameters CalibrateKernelBenchmark(const KernelTuningKey& key,
                                                const CpuExecutionDescriptor& execution,
                                                const CalibrationOptions& options,
                                                CalibrationReporter& reporter,
                                                const KernelCalibrationBenchmark& benchmark);

/// Times a benchmark's two runners on one case after another, within one time and memory budget.
class CalibrationTimer {
 public:
  CalibrationTimer(const KernelCalibrationBenchmark& benchmark, const CalibrationOptions& options,
                   CalibrationReporter& reporter);

  /// The median of the reference's time over the candidate's, as they are configured now; or, with a
  /// diagnostic, nothing if the case does not fit in the budget. Throws if the outputs fail validation.
  std::optional<double> Speedup(const KernelCalibrationCase& measured);

  /// Whether a case is within the memory budget.
  bool Fits(const KernelCalibrationCase& measured) const;

  /// Whether a case has been refused.
  bool exhausted() const { return exhausted_; }

 private:
  uint64_t Now() const;
  std::nullopt_t Refuse(const KernelCalibrationCase& measured, const char* budget);

  const KernelCalibrationBenchmark& benchmark_;
  CalibrationReporter& reporter_;
  uint64_t memory_limit_;
  uint64_t time_limit_ms_;
  uint64_t started_;
  bool exhausted_ = false;
};

/// The search of CalibrateKernelBenchmark, on a budget that it shares with other measurements.
std::optional<int64_t> FindCrossover(const KernelCalibrationBenchmark& benchmark, CalibrationTimer& timer);

}  // namespace opweave::runtime
