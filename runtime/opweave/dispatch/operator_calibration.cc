#include "opweave/dispatch/operator_calibration.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <numbers>

#include "opweave/base/error.h"
#include "opweave/base/small_array.h"
#include "opweave/call/checks.h"
#include "opweave/call/sample_call.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/platform/machine_load.h"
#include "opweave/platform/thread_pool.h"
#include "opweave/tuning/crossover.h"

namespace opweave::runtime {
namespace {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;
constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

/// The problem size that stands for a routine's large sample.
constexpr int64_t kLargeSampleBytes = 100 * kMiB;

/// The geometric series of sizes at which a threshold is looked for.
struct SizeSeries {
  int64_t smallest;
  int64_t largest;
  double growth;
};

constexpr SizeSeries kParallelSizes{8 * kKiB, 8 * kMiB, std::numbers::sqrt2};
constexpr SizeSeries kStreamingSizes{8 * kMiB, 128 * kMiB, 2};

int64_t ScaledToKiB(int64_t bytes, double factor) {
  return std::llround(static_cast<double>(bytes) * factor / kKiB) * kKiB;
}

std::vector<CalibrationInputSpec> InputsOf(const SampleShapes& sample) {
  std::vector<CalibrationInputSpec> inputs;
  for (size_t input = 0; input < sample.inputs.size(); ++input) {
    const int32_t type = sample.input_types[input];
    inputs.push_back({type != kUndefinedType ? type : kBool, sample.inputs[input].shape, input});
  }
  return inputs;
}

/// Measures one variant. Problem sizes are in bytes, as the tuning values are.
class Calibrator {
 public:
  Calibrator(const OperatorRow& row, const VariantRow& variant, InstructionSet instruction_set,
             const KernelTuningKey& key, const CpuExecutionDescriptor& execution,
             const CalibrationOptions& options, CalibrationReporter& reporter)
      : row_(row),
        variant_(variant),
        instruction_set_(instruction_set),
        l3_bytes_(static_cast<int64_t>(execution.processor.l3_bytes)),
        executor_(platform::SharedThreadPool(WithinThreadBudget(execution, options).effective_threads)),
        is_busy_(options.is_busy ? options.is_busy : platform::IsTooBusyFor),
        reporter_(reporter),
        benchmark_(Settings(NamedTuning(key, row.tuning->cpu.defaults))),
        timer_(benchmark_, options, reporter),
        chosen_(row.tuning->cpu.defaults) {}

  CpuTuning Calibrate() {
    const auto* output_types = variant_.types + row_.inputs.size();
    const auto strings = std::count(output_types, output_types + RequiredOutputs(row_), kString);
    if (strings != 0 && static_cast<size_t>(strings) != RequiredOutputs(row_)) {
      reporter_.AddDiagnostic("outputs that mix strings with other types are not calibrated");
      return chosen_;
    }
    CheckMachineLoad();
    const bool has_threads = executor_->concurrency() > 1;
    const auto parallel = has_threads ? FindThreshold(kParallelMinBytes, kParallelSizes) : std::nullopt;
    if (has_threads) {
      ChooseAmong(kTaskBytes, {64 * kKiB, 256 * kKiB, kMiB, 4 * kMiB},
                  std::min<int64_t>(4 * kMiB * executor_->concurrency(), 64 * kMiB));
    }
    if (kQueryTile.IsIn(chosen_)) ChooseAmong(kQueryTile, {48, 96, 192, 384, 768}, kLargeSampleBytes);
    // Strings are not stored by vector, and most routines do not stream.
    if (variant_.main_type != kString && (row_.routine == nullptr || row_.routine->streams)) {
      ConfirmThreshold(kStreamingMinBytes, FindThreshold(kStreamingMinBytes, kStreamingSizes),
                       kStreamingSizes);
    }
    // Last, so that it must hold at two moments: on a virtual machine, the cost of reaching another core
    // drifts.
    ConfirmThreshold(kParallelMinBytes, parallel, kParallelSizes);
    CheckMachineLoad();
    // Beside other work, threads lose every time, so measuring again cannot expose a wrong value.
    if (was_busy_) {
      reporter_.RecordBusy();
      return row_.tuning->cpu.defaults;
    }
    for (const CalibrationGain& gain : gains_) reporter_.RecordGain(gain);
    return chosen_;
  }

 private:
  void CheckMachineLoad() { was_busy_ = was_busy_ || is_busy_(executor_->concurrency()); }

  static KernelCalibrationBenchmark Settings(KernelTuningParameters portable) {
    KernelCalibrationBenchmark benchmark;
    benchmark.portable_parameters = std::move(portable);
    benchmark.minimum_speedup = 0.03;
    benchmark.default_maximum_duration_ms = 3000;
    benchmark.default_maximum_memory_bytes = 256 * kMiB;
    return benchmark;
  }

  /// A sample call, and the type and shape of each of its outputs.
  struct Layout {
    SampleShapes shapes;
    std::vector<std::pair<int32_t, Shape>> outputs;
  };

  BoundOperator Bound(const CpuTuning& tuning) const {
    return {row_, instruction_set_, executor_.get(), std::vector(row_.variants.size(), tuning)};
  }

  Layout LayoutOf(int64_t elements) const {
    Layout layout{{row_, variant_, elements}, {}};
    const BoundOperator bound = Bound(chosen_);
    // Only running a routine tells its outputs, but one that streams is measured at sizes too large for that.
    if (row_.routine != nullptr && !row_.routine->streams) {
      // The timer will refuse such a case, so it must not run here either.
      if (!timer_.Fits({"", 0, InputsOf(layout.shapes), kUint8, {0}}))
        return {layout.shapes, {{kUint8, {0}}}};
      const SampleCall call(bound, variant_, elements);
      for (const Tensor& output : call.outputs())
        layout.outputs.emplace_back(output.element_type(), output.shape());
      return layout;
    }
    std::vector<TensorView> views;
    views.reserve(layout.shapes.inputs.size());
    for (SampleInput& input : layout.shapes.inputs) {
      views.push_back({input.values.data(), input.shape.data(), nullptr,
                       static_cast<uint32_t>(input.shape.size()), layout.shapes.input_types[views.size()],
                       Device::kCpu});
    }
    for (size_t output = 0; output < row_.outputs.size(); ++output) {
      const FixedShape shape = bound.OutputShape(views, layout.shapes.attributes.data(), output);
      layout.outputs.emplace_back(variant_.types[views.size() + output],
                                  Shape(shape.dims, shape.dims + shape.rank));
    }
    return layout;
  }

  /// The smallest typical case of at least `bytes`. Several outputs lie end to end in one tensor.
  KernelCalibrationCase CaseOf(int64_t bytes) {
    const Layout layout = LayoutOf(
        bytes == kLargeSampleBytes ? kLargeSample
                                   : RoundUp(DivideUp(bytes, BytesPerElement(row_, variant_)), kMaxLoopStep));
    const bool is_text = layout.outputs[0].first == kString;
    int64_t length = 0;
    for (const auto& [type, shape] : layout.outputs)
      length += is_text ? ElementCount(shape) : PaddedBytes(type, shape);
    layouts_by_length_.insert_or_assign(length, layout);
    return {Concat(bytes, " bytes"),
            static_cast<uint64_t>(bytes),
            InputsOf(layout.shapes),
            is_text ? kString : kUint8,
            {length}};
  }

  /// Keeps the next output aligned.
  static int64_t PaddedBytes(int32_t type, const Shape& shape) {
    return RoundUp(ElementCount(shape) * static_cast<int64_t>(ElementSize(type)), 8);
  }

  KernelCalibrationRunner RunnerFor(const CpuField& field) const {
    const auto bound = std::make_shared<std::optional<BoundOperator>>();
    const auto configure = [this, bound, field](int64_t value) {
      CpuTuning tuning = chosen_;
      tuning.*field.member = value;
      *bound = Bound(tuning);
    };
    const auto run = [this, bound](std::span<const Tensor> inputs, Tensor& output) {
      const auto& [shapes, outputs] = layouts_by_length_.at(output.size());
      SmallArray<TensorView, kMaxOperands> storage(inputs.size() + outputs.size());
      TensorView* views = storage.span().data();
      for (size_t input = 0; input < inputs.size(); ++input) {
        views[input] = shapes.input_types[input] != kUndefinedType ? inputs[input].view() : TensorView{};
        const std::vector<int64_t>& given = shapes.inputs[input].values;
        if (!given.empty()) views[input].data = const_cast<int64_t*>(given.data());
      }
      std::byte* next = output.view().bytes();
      size_t operand = inputs.size();
      for (const auto& [type, shape] : outputs) {
        views[operand++] = {next, shape.data(), nullptr, static_cast<uint32_t>(shape.size()),
                            type, Device::kCpu};
        next += PaddedBytes(type, shape);
      }
      (*bound)->Run({views, inputs.size()}, shapes.attributes.data(),
                    {views + inputs.size(), outputs.size()});
    };
    return {configure, run};
  }

  /// Small cases are cheap and noisy, so they are repeated more.
  void SetRepetitionsFor(int64_t bytes) { benchmark_.repetitions = bytes <= 8 * kMiB ? 21 : 5; }

  void SelectField(const CpuField& field) {
    benchmark_.reference = RunnerFor(field);
    benchmark_.candidate = RunnerFor(field);
  }

  /// How much faster `value` is than the default at one size, or 0 if the budget does not allow finding out.
  double SpeedupOverDefault(const CpuField& field, int64_t value, int64_t bytes) {
    benchmark_.reference.configure(row_.tuning->cpu.defaults.*field.member);
    benchmark_.candidate.configure(value);
    SetRepetitionsFor(bytes);
    return timer_.Speedup(CaseOf(bytes)).value_or(0);
  }

  /// Takes a value only if it beats the default in two more interleaved measurements, with a check of the
  /// machine's load between them. The lesser speedup is recorded as the gain.
  void AdoptIfFaster(const CpuField& field, int64_t value, int64_t bytes) {
    const double needed = 1 + benchmark_.minimum_speedup;
    const double first = SpeedupOverDefault(field, value, bytes);
    if (first < needed) return;
    CheckMachineLoad();
    const double second = SpeedupOverDefault(field, value, bytes);
    if (second < needed) return;
    chosen_.*field.member = value;
    gains_.push_back({field.name, static_cast<uint64_t>(bytes), std::min(first, second)});
  }

  int64_t WithinRange(const CpuField& field, int64_t value) const {
    return std::clamp(value, row_.tuning->cpu.minimum.*field.member, row_.tuning->cpu.maximum.*field.member);
  }

  /// Nothing if the budget ends first.
  std::optional<int64_t> FindThreshold(const CpuField& field, const SizeSeries& sizes) {
    SelectField(field);
    SetRepetitionsFor(sizes.largest);
    benchmark_.cases.clear();
    for (int step = 0;; ++step) {
      const int64_t bytes = ScaledToKiB(sizes.smallest, std::pow(sizes.growth, step));
      if (bytes > sizes.largest) break;
      benchmark_.cases.push_back(CaseOf(bytes));
    }
    // The break-even point lies between the first win and the size before it.
    if (const auto first_win = FindCrossover(benchmark_, timer_)) {
      return WithinRange(field, ScaledToKiB(*first_win, 1 / std::sqrt(sizes.growth)));
    }
    if (timer_.exhausted()) return std::nullopt;
    // What lost on data far larger than the caches will not win on more.
    const int64_t beyond = sizes.largest >= 2 * l3_bytes_ ? kNever : 2 * sizes.largest;
    return WithinRange(field, std::max(beyond, row_.tuning->cpu.defaults.*field.member));
  }

  /// A new threshold changes the schedule between itself and the default. It must not lose at its own end of
  /// that range, and must win in the middle.
  void ConfirmThreshold(const CpuField& field, std::optional<int64_t> value, const SizeSeries& sizes) {
    const int64_t portable = row_.tuning->cpu.defaults.*field.member;
    const int64_t low = std::max(std::min(value.value_or(portable), portable), kKiB);
    const int64_t high = std::min(std::max(value.value_or(portable), portable), sizes.largest);
    if (low >= high) return;
    SelectField(field);
    if (SpeedupOverDefault(field, *value, *value < portable ? low : high - high / 16) < 1) return;
    AdoptIfFaster(field, *value,
                  std::llround(std::sqrt(static_cast<double>(low) * static_cast<double>(high))));
  }

  void ChooseAmong(const CpuField& field, std::initializer_list<int64_t> candidates, int64_t bytes) {
    SelectField(field);
    const int64_t portable = row_.tuning->cpu.defaults.*field.member;
    int64_t best = portable;
    double best_speedup = 1 + benchmark_.minimum_speedup;
    for (const int64_t wanted : candidates) {
      const int64_t value = WithinRange(field, wanted);
      const double speedup = value == portable ? 1 : SpeedupOverDefault(field, value, bytes);
      if (speedup > best_speedup) std::tie(best, best_speedup) = std::pair(value, speedup);
    }
    if (best != portable) AdoptIfFaster(field, best, bytes);
  }

  const OperatorRow& row_;
  const VariantRow& variant_;
  InstructionSet instruction_set_;
  int64_t l3_bytes_;
  std::shared_ptr<Executor> executor_;
  std::function<bool(uint32_t)> is_busy_;
  bool was_busy_ = false;
  std::vector<CalibrationGain> gains_;
  CalibrationReporter& reporter_;
  KernelCalibrationBenchmark benchmark_;
  CalibrationTimer timer_;
  CpuTuning chosen_;
  std::map<int64_t, Layout> layouts_by_length_;  ///< By the length of the case's output tensor.
};

/// Equal for variants that move the same bytes and do about the same work.
std::string BehaviourOf(const OperatorRow& row, const VariantRow& variant, const KernelTuningKey& key) {
  std::string behaviour = Concat(key.library, "/", key.implementation, "/", row.tuning->profile);
  if (row.routine != nullptr) return Concat(behaviour, " ", ElementSize(variant.main_type));
  for (size_t operand = 0; operand < row.inputs.size() + row.outputs.size(); ++operand) {
    behaviour += Concat(operand == row.inputs.size() ? " -> " : " ", ElementSize(variant.types[operand]));
  }
  return behaviour;
}

}  // namespace

KernelCalibrationFunction CalibrationOf(const OperatorRow& row, const VariantRow& variant,
                                        InstructionSet instruction_set) {
  return
      [&row, &variant, instruction_set](const KernelTuningKey& key, const CpuExecutionDescriptor& execution,
                                        const CalibrationOptions& options, CalibrationReporter& reporter) {
        CalibrationReporter::SharedResults* shared = reporter.shared_results();
        const std::string behaviour = BehaviourOf(row, variant, key);
        if (shared != nullptr && shared->contains(behaviour)) {
          const SharedCalibration& alike = shared->at(behaviour);
          reporter.AddDiagnostic(Concat("shares the measurements of ", TuningKeyText(alike.parameters.key)));
          for (const CalibrationGain& gain : alike.gains) reporter.RecordGain(gain);
          if (alike.was_busy) reporter.RecordBusy();
          return KernelTuningParameters{key, alike.parameters.values};
        }
        KernelTuningParameters chosen = NamedTuning(
            key, Calibrator(row, variant, instruction_set, key, execution, options, reporter).Calibrate());
        if (shared != nullptr) (*shared)[behaviour] = {chosen, reporter.gains(), reporter.was_busy()};
        return chosen;
      };
}

}  // namespace opweave::runtime
