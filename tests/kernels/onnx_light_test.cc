// Holds every signature that code written for onnx-light may rely on. Most of it is checked by compiling.
#include "opweave/onnx_light.h"

#include <gtest/gtest.h>

#include <type_traits>

namespace {

using namespace ONNX_LIGHT_NAMESPACE::core::runtime;
namespace kernel = onnx_light::onnx_kernels::kernel;
using In = const Tensor&;
using Key = KernelTuningKey;
using Parameters = KernelTuningParameters;
using Execution = CpuExecutionDescriptor;
using Registry = KernelTuningRegistry;
using Snapshot = KernelTuningRegistrySnapshot;
using std::is_same_v;

/// Compiles only if the function or member has exactly this type.
template <class Type>
constexpr bool Is(Type* /*function*/) {
  return true;
}

template <class Type, class Class>
constexpr bool Is(Type Class::* /*member*/) {
  return true;
}

template <class Kernel, bool kInPlace, class... Arguments>
constexpr bool IsKernel() {
  static_assert(std::is_base_of_v<kernel::KernelBase, Kernel>);
  static_assert(std::is_constructible_v<Kernel, const KernelContext&> &&
                !std::is_convertible_v<KernelContext, Kernel>);
  static_assert(noexcept(Kernel::CanRunInPlace()) && Kernel::CanRunInPlace() == kInPlace);
  return Is<Tensor(Arguments...) const, Kernel>(&Kernel::operator()) &&
         Is<void(Arguments..., Tensor&) const, Kernel>(&Kernel::operator());
}

template <bool kInPlace, class... Kernels>
constexpr bool kAreBinary = (IsKernel<Kernels, kInPlace, In, In>() && ...);

static_assert(kAreBinary<true, kernel::And, kernel::Or, kernel::Xor, kernel::BitwiseAnd, kernel::BitwiseOr,
                         kernel::BitwiseXor>);
static_assert(kAreBinary<false, kernel::Equal, kernel::Greater, kernel::GreaterOrEqual, kernel::Less,
                         kernel::LessOrEqual>);
static_assert(IsKernel<kernel::Not, true, In>() && IsKernel<kernel::BitwiseNot, true, In>());
static_assert(IsKernel<kernel::IsNaN, false, In>() && IsKernel<kernel::IsInf, false, In, int64_t, int64_t>());
static_assert(IsKernel<kernel::Where, true, In, In, In>());
static_assert(IsKernel<kernel::BitShift, true, In, In, kernel::BitShift::Direction>());
static_assert(kernel::BitShift::Direction::kLeft != kernel::BitShift::Direction::kRight);
static_assert(std::is_invocable_r_v<Tensor, kernel::IsInf, In> &&
              std::is_invocable_r_v<Tensor, kernel::IsInf, In, int64_t>);
static_assert(Is<void()>(&onnx::onnx_kernels::RegisterKernelFunctions));
static_assert(Is<void(SequenceMapPackFn)>(&RegisterSequenceMapPackFn));

using Flex = kernel::FlexAttention;
using Callback = const std::function<void(Tensor&)>&;

/// The calls are inherited, so their pointers convert to members of the class.
template <class Type>
constexpr bool FlexHas(Type Flex::* /*call*/) {
  return true;
}

template <class... Arguments>
constexpr bool kFlexTakes = FlexHas<Tensor(In, In, In, Arguments...) const>(&Flex::operator()) &&
                            FlexHas<void(In, In, In, Arguments..., Tensor&) const>(&Flex::operator());

static_assert(is_same_v<const Flex::ScoreModFn&, Callback>);
static_assert(is_same_v<const Flex::ProbModFn&, Callback>);
static_assert(FlexHas<Tensor(In, In, In) const>(&Flex::operator()));
static_assert(kFlexTakes<float> && kFlexTakes<float, Callback> && kFlexTakes<float, Callback, Callback>);
static_assert(std::is_base_of_v<kernel::KernelBase, Flex> && !Flex::CanRunInPlace());

static_assert(is_same_v<TuningValue, std::variant<int64_t, double, bool, std::string>>);
static_assert(is_same_v<KernelCalibrationFunction,
                        std::function<Parameters(const Key&, const Execution&, const CalibrationOptions&,
                                                 CalibrationReporter&)>>);
static_assert(is_same_v<KernelTuningValidationHook, std::function<void(const Parameters&)>>);
static_assert(
    is_same_v<KernelTuningQueryValidationHook, std::function<std::optional<std::string>(const Parameters&)>>);

static_assert(Is<std::string_view(const TuningValue&) noexcept>(&TuningValueTypeName));
static_assert(Is<Registry&()>(&GetKernelTuningRegistry) &&
              Is<void(KernelTuningSchema)>(&RegisterKernelTuningSchema));
static_assert(Is<void(const Key&, platform::CpuSelector, Parameters, int)>(&RegisterKernelTuningProfile));
static_assert(Is<void(const Key&, KernelCalibrationFunction)>(&RegisterKernelCalibrationFunction));
static_assert(Is<std::vector<KernelCalibrationCase>(int32_t, size_t, int64_t, int64_t, bool)>(
    &MakeElementwiseCalibrationCases));
static_assert(Is<Parameters(const Key&, const Execution&, const CalibrationOptions&, CalibrationReporter&,
                            const KernelCalibrationBenchmark&)>(&CalibrateKernelBenchmark));
static_assert(Is<CalibrationBatchReport(const KernelCalibrationSelection&, const CalibrationOptions&)>(
    &CalibrateRegisteredKernels));
static_assert(is_same_v<decltype(CalibrateRegisteredKernels()), CalibrationBatchReport>);

using Report = CalibrationBatchReport;
static_assert(Is<std::span<const Parameters>() const noexcept>(&Report::successful_profiles) &&
              Is<uint64_t>(&Report::published_generation) &&
              Is<std::vector<Parameters>>(&Report::calibrated) && Is<std::vector<Key>>(&Report::skipped) &&
              Is<std::vector<Key>>(&Report::unsupported) &&
              Is<std::vector<KernelCalibrationDiagnostic>>(&Report::diagnostics) &&
              Is<std::vector<KernelCalibrationResourceUsage>>(&Report::resources));
static_assert(Is<int32_t>(&CalibrationInputSpec::element_type) && Is<Shape>(&CalibrationInputSpec::shape) &&
              Is<uint64_t>(&CalibrationInputSpec::seed));

using Options = CalibrationOptions;
static_assert(Is<std::optional<Execution>>(&Options::execution) &&
              Is<uint64_t>(&Options::maximum_duration_ms) && Is<uint64_t>(&Options::maximum_memory_bytes) &&
              Is<std::optional<uint32_t>>(&Options::maximum_threads));

using Reporter = CalibrationReporter;
static_assert(Is<void(std::string)>(&Reporter::AddDiagnostic) &&
              Is<void(uint64_t, uint64_t)>(&Reporter::RecordBenchmark) &&
              Is<const std::vector<std::string>&() const noexcept>(&Reporter::diagnostics) &&
              Is<uint64_t() const noexcept>(&Reporter::benchmark_cases) &&
              Is<uint64_t() const noexcept>(&Reporter::peak_memory_bytes) &&
              Is<uint64_t() const noexcept>(&Reporter::measured_duration_ns));
static_assert(Is<platform::CpuDescriptor>(&Execution::processor) &&
              Is<uint32_t>(&Execution::effective_threads) && std::equality_comparable<Execution>);

using Benchmark = KernelCalibrationBenchmark;
static_assert(Is<Parameters>(&Benchmark::portable_parameters) &&
              Is<std::string>(&Benchmark::parameter_name) &&
              Is<int64_t>(&Benchmark::serial_parameter_value) &&
              Is<std::vector<KernelCalibrationCase>>(&Benchmark::cases) &&
              Is<KernelCalibrationRunner>(&Benchmark::reference) &&
              Is<KernelCalibrationRunner>(&Benchmark::candidate) && Is<int>(&Benchmark::repetitions) &&
              Is<int>(&Benchmark::required_consecutive_wins) && Is<double>(&Benchmark::minimum_speedup) &&
              Is<uint64_t>(&Benchmark::default_maximum_duration_ms) &&
              Is<uint64_t>(&Benchmark::default_maximum_memory_bytes) &&
              Is<std::function<bool(In, In)>>(&Benchmark::validate_output));

using Case = KernelCalibrationCase;
static_assert(Is<std::string>(&Case::name) && Is<uint64_t>(&Case::problem_size) &&
              Is<std::vector<CalibrationInputSpec>>(&Case::inputs) &&
              Is<int32_t>(&Case::output_element_type) && Is<Shape>(&Case::output_shape));
static_assert(Is<Key>(&KernelCalibrationDiagnostic::key) &&
              Is<std::string>(&KernelCalibrationDiagnostic::message));

using Usage = KernelCalibrationResourceUsage;
static_assert(Is<Key>(&Usage::key) && Is<uint64_t>(&Usage::benchmark_cases) &&
              Is<uint64_t>(&Usage::peak_memory_bytes) && Is<uint64_t>(&Usage::measured_duration_ns));
static_assert(Is<std::function<void(int64_t)>>(&KernelCalibrationRunner::configure) &&
              Is<std::function<void(std::span<const Tensor>, Tensor&)>>(&KernelCalibrationRunner::run));

using Selection = KernelCalibrationSelection;
static_assert(Is<bool(const Key&) const>(&Selection::Matches) &&
              Is<std::optional<std::string>>(&Selection::library) &&
              Is<std::vector<std::string>>(&Selection::kernels) &&
              Is<std::vector<std::string>>(&Selection::implementations) &&
              Is<std::vector<int32_t>>(&Selection::element_types) &&
              Is<std::optional<Device>>(&Selection::device) && Is<bool>(&Selection::only_missing));

static_assert(Is<std::string>(&Key::library) && Is<std::string>(&Key::kernel) &&
              Is<std::string>(&Key::implementation) && Is<int32_t>(&Key::element_type) &&
              Is<Device>(&Key::device) && Is<uint32_t>(&Key::tuning_abi) && std::equality_comparable<Key>);
static_assert(Is<size_t(const Key&) const noexcept>(&KernelTuningKeyHash::operator()));
static_assert(Is<bool(std::string_view) const>(&Parameters::Contains) &&
              Is<const bool*(std::string_view) const noexcept>(&Parameters::TryGet<bool>) &&
              Is<const double&(std::string_view) const>(&Parameters::Get<double>) &&
              Is<Key>(&Parameters::key) &&
              Is<std::unordered_map<std::string, TuningValue>>(&Parameters::values));

static_assert(std::is_default_constructible_v<Registry> && !std::is_copy_constructible_v<Registry> &&
              !std::is_copy_assignable_v<Registry>);
static_assert(Is<void(KernelTuningSchema)>(&Registry::RegisterSchema) &&
              Is<void(const Key&, platform::CpuSelector, Parameters, int)>(&Registry::RegisterProfile) &&
              Is<void(std::span<const ProcessorKernelTuningProfile>)>(&Registry::RegisterProfiles) &&
              Is<void(const Key&, KernelCalibrationFunction)>(&Registry::RegisterCalibrationFunction) &&
              Is<Snapshot() const noexcept>(&Registry::Snapshot) &&
              Is<KernelTuningRegistryAccessCounts() const noexcept>(&Registry::AccessCounts) &&
              Is<void(std::span<const Parameters>, std::span<const Key>)>(&Registry::PublishProfiles) &&
              Is<void(std::span<const Parameters>, const Execution&, std::span<const Key>)>(
                  &Registry::PublishCalibratedProfiles) &&
              Is<std::vector<Key>() const>(&Registry::RegisteredKeys) &&
              Is<std::shared_ptr<const KernelTuningSchema>(const Key&) const>(&Registry::FindSchema) &&
              Is<KernelCalibrationFunction(const Key&) const>(&Registry::FindCalibrationFunction));

using Counts = KernelTuningRegistryAccessCounts;
static_assert(Is<uint64_t>(&Counts::snapshots) && Is<uint64_t>(&Counts::lookups) &&
              Is<uint64_t>(&Counts::resolutions) && std::equality_comparable<Counts>);
static_assert(Is<uint64_t() const noexcept>(&Snapshot::generation) &&
              Is<const Parameters*(const Key&) const noexcept>(&Snapshot::Find) &&
              Is<bool(const Key&, const Execution&) const noexcept>(&Snapshot::HasPublishedProfile) &&
              Is<const Parameters*(const Key&, const Execution&) const noexcept>(&Snapshot::Resolve));

using Schema = KernelTuningSchema;
static_assert(std::is_constructible_v<Schema, Parameters> &&
              std::is_constructible_v<Schema, Parameters, KernelTuningValidationHook> &&
              !std::is_convertible_v<Parameters, Schema>);
static_assert(Is<const Key&() const noexcept>(&Schema::key) &&
              Is<const Parameters&() const noexcept>(&Schema::portable_defaults) &&
              Is<void(const Parameters&) const>(&Schema::Validate) &&
              Is<bool(const Parameters&, std::string*) const>(&Schema::TryValidate) &&
              Is<Schema(Parameters, KernelTuningQueryValidationHook)>(&Schema::WithQueryValidation));

using Profile = ProcessorKernelTuningProfile;
static_assert(Is<Parameters>(&Profile::parameters) && Is<platform::CpuSelector>(&Profile::processors) &&
              Is<int>(&Profile::priority));

ONNX_API bool AndOf(bool x, bool y) {
  onnx::onnx_kernels::RegisterKernelFunctions();
  const std::vector inputs = {Tensor::From<bool>({}, {x}), Tensor::From<bool>({}, {y})};
  return onnx::core::runtime::RunNode({"And", "", "", {"x", "y"}, {"z"}}, 7, inputs).at(0).values<bool>()[0];
}

TEST(OnnxLight, RunsANodeUnderItsNames) {
  EXPECT_TRUE(AndOf(true, true));
  EXPECT_FALSE(AndOf(true, false));
  EXPECT_EQ(Key{}.device, Device::kUndefined);
}

}  // namespace
