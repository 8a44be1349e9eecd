#include "opweave/tuning/crossover.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <map>

#include "opweave/base/error.h"
#include "opweave/base/sample_data.h"

namespace opweave::runtime {
namespace {

/// A sample lasts about this long, so that the clock and a worker's wake-up hardly count.
constexpr uint64_t kSampleNs = 300'000;
constexpr uint64_t kMaxCallsPerSample = 1024;

uint64_t BytesOf(int32_t element_type, const Shape& shape) {
  return static_cast<uint64_t>(CheckedElementCount(shape)) * ElementSize(element_type);
}

uint64_t BytesOf(const KernelCalibrationCase& measured) {
  uint64_t bytes = 2 * BytesOf(measured.output_element_type, measured.output_shape);
  for (const CalibrationInputSpec& input : measured.inputs) bytes += BytesOf(input.element_type, input.shape);
  return bytes;
}

Tensor ZeroedOutput(const KernelCalibrationCase& measured) {
  Tensor output(measured.output_element_type, measured.output_shape);
  if (output.element_type() != kString) std::memset(output.mutable_data(), 0, output.size_bytes());
  return output;
}

void ValidateBenchmark(const KernelTuningKey& key, const KernelCalibrationBenchmark& benchmark) {
  if (benchmark.portable_parameters.key != key) Fail("the portable parameters are for another key");
  benchmark.portable_parameters.Get<int64_t>(benchmark.parameter_name);
  if (!benchmark.reference.configure || !benchmark.reference.run || !benchmark.candidate.configure ||
      !benchmark.candidate.run) {
    Fail("both runners need a configure function and a run function");
  }
  if (benchmark.repetitions < 1 || benchmark.required_consecutive_wins < 1) {
    Fail("repetitions and required_consecutive_wins must be at least 1");
  }
  if (!std::isfinite(benchmark.minimum_speedup) || benchmark.minimum_speedup < 0) {
    Fail("minimum_speedup must be finite and not negative");
  }
  if (benchmark.cases.empty()) Fail("a calibration benchmark needs at least one case");
  for (const KernelCalibrationCase& measured : benchmark.cases) {
    if (static_cast<int64_t>(measured.problem_size) <= 0)
      Fail("case '", measured.name, "' needs a problem size");
  }
}

}  // namespace

std::vector<KernelCalibrationCase> MakeElementwiseCalibrationCases(int32_t element_type, size_t input_count,
                                                                   int64_t first_elements,
                                                                   int64_t maximum_elements,
                                                                   bool include_broadcasting) {
  if (ElementSize(element_type) == 0) FailUnsupportedType(element_type);
  if (input_count != 1 && input_count != 2) Fail("calibration cases take 1 or 2 inputs, not ", input_count);
  if (first_elements < 1 || maximum_elements < first_elements) {
    Fail("calibration sizes must be positive and rising, not ", first_elements, " to ", maximum_elements);
  }
  std::vector<KernelCalibrationCase> cases;
  for (int64_t size = first_elements;; size *= 2) {
    const auto add = [&](const char* layout, const Shape& first, const Shape& second, const Shape& output) {
      cases.push_back({Concat(layout, "/", size),
                       static_cast<uint64_t>(size),
                       {{element_type, first, 1}, {element_type, second, 2}},
                       element_type,
                       output});
      cases.back().inputs.resize(input_count);
    };
    add("equal_shapes", {size}, {size}, {size});
    if (input_count == 2 && include_broadcasting) {
      int64_t rows = std::min<int64_t>(64, static_cast<int64_t>(std::sqrt(size)));
      while (size % rows != 0) --rows;
      add("scalar", {size}, {}, {size});
      add("multidirectional", {rows, 1}, {1, size / rows}, {rows, size / rows});
    }
    if (size > maximum_elements / 2) return cases;
  }
}

CalibrationTimer::CalibrationTimer(const KernelCalibrationBenchmark& benchmark,
                                   const CalibrationOptions& options, CalibrationReporter& reporter)
    : benchmark_(benchmark),
      reporter_(reporter),
      memory_limit_(options.maximum_memory_bytes != 0 ? options.maximum_memory_bytes
                                                      : benchmark.default_maximum_memory_bytes),
      time_limit_ms_(options.maximum_duration_ms != 0 ? options.maximum_duration_ms
                                                      : benchmark.default_maximum_duration_ms),
      started_(Now()) {}

uint64_t CalibrationTimer::Now() const {
  if (benchmark_.clock) return benchmark_.clock();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::nullopt_t CalibrationTimer::Refuse(const KernelCalibrationCase& measured, const char* budget) {
  exhausted_ = true;
  reporter_.AddDiagnostic(
      Concat("stopped at case '", measured.name, "': it does not fit in the ", budget, " budget"));
  return std::nullopt;
}

bool CalibrationTimer::Fits(const KernelCalibrationCase& measured) const {
  return BytesOf(measured) <= memory_limit_;
}

std::optional<double> CalibrationTimer::Speedup(const KernelCalibrationCase& measured) {
  const auto out_of_time = [this] { return (Now() - started_) / 1'000'000 >= time_limit_ms_; };
  if (!Fits(measured)) return Refuse(measured, "memory");
  if (out_of_time()) return Refuse(measured, "time");

  std::vector<Tensor> inputs;
  inputs.reserve(measured.inputs.size());
  for (const CalibrationInputSpec& input : measured.inputs) {
    inputs.push_back(SampleTensor(input.element_type, input.shape, input.seed));
  }
  Tensor expected = ZeroedOutput(measured);
  Tensor actual = ZeroedOutput(measured);
  const auto time = [&](const KernelCalibrationRunner& runner, Tensor& output, uint64_t calls) {
    const uint64_t start = Now();
    for (uint64_t call = 0; call < calls; ++call) runner.run(inputs, output);
    return std::max<uint64_t>(Now() - start, 1);
  };

  const uint64_t start = Now();
  time(benchmark_.reference, expected, 1);
  time(benchmark_.candidate, actual, 1);
  if (!(benchmark_.validate_output ? benchmark_.validate_output(expected, actual)
                                   : IdenticalTensors(expected, actual))) {
    throw std::runtime_error(Concat(TuningKeyText(benchmark_.portable_parameters.key), ": in case '",
                                    measured.name, "' the candidate's output differs from the reference's"));
  }

  // The runners take turns, so that drift hits both, and write to the same memory, so that its placement
  // favours neither. Each first runs untimed, to get the caches as it leaves them.
  const uint64_t warm_call =
      std::min(time(benchmark_.reference, actual, 1), time(benchmark_.reference, actual, 1));
  const uint64_t calls = std::clamp<uint64_t>(kSampleNs / warm_call, 1, kMaxCallsPerSample);
  const auto sample = [&](const KernelCalibrationRunner& runner) {
    time(runner, actual, calls);
    return static_cast<double>(time(runner, actual, calls));
  };
  std::vector<double> speedups;
  while (std::ssize(speedups) < benchmark_.repetitions && !out_of_time()) {
    const double reference = sample(benchmark_.reference);
    speedups.push_back(reference / sample(benchmark_.candidate));
  }
  reporter_.RecordBenchmark(BytesOf(measured), Now() - start);
  if (std::ssize(speedups) < benchmark_.repetitions) return Refuse(measured, "time");
  std::sort(speedups.begin(), speedups.end());
  return speedups[(speedups.size() - 1) / 2];
}

std::optional<int64_t> FindCrossover(const KernelCalibrationBenchmark& benchmark, CalibrationTimer& timer) {
  std::map<int64_t, std::vector<const KernelCalibrationCase*>> groups;
  for (const KernelCalibrationCase& measured : benchmark.cases) {
    groups[static_cast<int64_t>(measured.problem_size)].push_back(&measured);
  }
  benchmark.reference.configure(benchmark.serial_parameter_value);
  int64_t first_win = 0;
  int wins = 0;
  for (const auto& [size, cases] : groups) {
    benchmark.candidate.configure(size);
    bool won = true;
    for (const KernelCalibrationCase* measured : cases) {
      const std::optional<double> speedup = timer.Speedup(*measured);
      if (!speedup) return std::nullopt;
      won = won && *speedup >= 1 + benchmark.minimum_speedup;
    }
    wins = won ? wins + 1 : 0;
    if (wins == 1) first_win = size;
    if (wins == benchmark.required_consecutive_wins) return first_win;
  }
  return std::nullopt;
}

KernelTuningParameters CalibrateKernelBenchmark(const KernelTuningKey& key,
                                                const CpuExecutionDescriptor& execution,
                                                const CalibrationOptions& options,
                                                CalibrationReporter& reporter,
                                                const KernelCalibrationBenchmark& benchmark) {
  WithPlace(TuningKeyText(key), [&] {
    ValidateBenchmark(key, benchmark);
    // The runners were built for `execution`, so the search cannot make them use fewer threads.
    if (WithinThreadBudget(execution, options) != execution) {
      Fail("the execution has ", execution.effective_threads, " threads, more than maximum_threads");
    }
  });
  CalibrationTimer timer(benchmark, options, reporter);
  KernelTuningParameters selected = benchmark.portable_parameters;
  if (const auto crossover = FindCrossover(benchmark, timer)) {
    selected.values[benchmark.parameter_name] = *crossover;
    reporter.AddDiagnostic(Concat(benchmark.parameter_name, ": the candidate wins from ", *crossover));
  } else {
    reporter.AddDiagnostic(
        Concat(benchmark.parameter_name, ": no crossover found; the portable value stays"));
  }
  return selected;
}

}  // namespace opweave::runtime
