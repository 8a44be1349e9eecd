// Tuning values as the generated kernels use them.
#include "opweave/base/sample_data.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/opweave.h"
#include "support/assertions.h"

namespace opweave::testing {
namespace {

using namespace runtime;

constexpr int64_t kNever = INT64_MAX;

class KernelTuning : public ::testing::Test {
 protected:
  KernelTuning() { kernel::RegisterKernelFunctions(); }
  void TearDown() override { registry.PublishProfiles({}, registry.RegisteredKeys()); }

  void Publish(const CpuTuning& tuning) { registry.PublishProfiles(std::vector{NamedTuning(key, tuning)}); }

  /// 1000 bools in and out are 2000 bytes.
  template <class Run>
  size_t TasksOf(const Run& run) {
    executor->tasks = 0;
    static_cast<void>(run(SampleTensor(kBool, {1000}, 1)));
    return executor->tasks;
  }

  RuntimeSession MakeSession() const {
    return RuntimeSession({{{"", 21}}, {{{"x"}}, {{"y"}}, {}, {{"Not", "", "", {"x"}, {"y"}}}}}, context);
  }

  KernelTuningRegistry& registry = GetKernelTuningRegistry();
  std::shared_ptr<RecordingExecutor> executor = std::make_shared<RecordingExecutor>();
  KernelContext context{{.executor = executor}};
  KernelTuningKey key = TuningKeyOf(kernel::Not::Row(), context.instruction_set(), kBool);
};

TEST_F(KernelTuning, EveryVariantHasASchemaAndACallbackPerInstructionSet) {
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) {
    // A routine without a sample call only looks at shapes, or has no threads.
    if (entry->row->routine != nullptr && entry->row->routine->sample.size() == 0) continue;
    for (const InstructionSet set : platform::SupportedInstructionSets()) {
      for (const VariantRow& variant : entry->row->variants) {
        // Narrow types keep the defaults.
        EXPECT_NE(static_cast<bool>(
                      registry.FindCalibrationFunction(TuningKeyOf(*entry->row, set, variant.main_type))),
                  IsNarrowType(variant.main_type))
            << entry->name;
      }
    }
  }
  EXPECT_THAT(ErrorOf([&] { Publish({0, 0, 0}); }), HasSubstr("task_bytes must be from 64"));
}

TEST_F(KernelTuning, ValuesDecideWhenToGoParallelAndTheSizeOfAShare) {
  Publish({2001, kNever, kNever});
  EXPECT_EQ(TasksOf(kernel::Not(context)), 0);
  Publish({2000, kNever, kNever});
  EXPECT_EQ(TasksOf(kernel::Not(context)), 2);
  Publish({2000, 256, kNever});
  EXPECT_EQ(TasksOf(kernel::Not(context)), 8);
}

TEST_F(KernelTuning, AValueDecidesWhenToStream) {
  static bool streamed = false;
  const Loop spy[] = {{[](const LoopCall& call) { streamed = call.stream; }, 1}};
  OperatorRow row = kernel::Not::Row();
  row.loops[static_cast<size_t>(context.instruction_set())] = spy;
  const Tensor x = SampleTensor(kBool, {1000}, 1);
  for (const int64_t threshold : {2000, 2001}) {
    Publish({kNever, kNever, threshold});
    Tensor y;
    BindOperator(row, context).RunIntoNew(std::array{x.view()}, nullptr, {&y, 1});
    EXPECT_EQ(streamed, threshold == 2000);
  }
}

TEST_F(KernelTuning, ASessionKeepsTheGenerationThatItWasBuiltWith) {
  Publish({0, kNever, kNever});
  const RuntimeSession earlier = MakeSession();
  Publish({kNever, kNever, kNever});
  const RuntimeSession later = MakeSession();
  EXPECT_EQ(later.tuning_generation(), earlier.tuning_generation() + 1);
  EXPECT_EQ(TasksOf([&](const Tensor& x) { earlier.Run({{"x", x}}); }), 2);
  EXPECT_EQ(TasksOf([&](const Tensor& x) { later.Run({{"x", x}}); }), 0);
}

TEST_F(KernelTuning, RunningLeavesTheAccessCountsUnchanged) {
  const KernelTuningRegistryAccessCounts before_building = registry.AccessCounts();
  const kernel::Not kernel(context);
  const RuntimeSession session = MakeSession();
  const KernelTuningRegistryAccessCounts built = registry.AccessCounts();
  EXPECT_EQ(built.snapshots, before_building.snapshots + 2);
  for (const int64_t size : {0, 64, 1 << 20}) {
    std::ignore = kernel(SampleTensor(kBool, {size}, 1));
    session.Run({{"x", SampleTensor(kBool, {size}, 1)}});
  }
  EXPECT_EQ(registry.AccessCounts(), built);
}

TEST_F(KernelTuning, EveryCallbackKeepsToItsMemoryBudgetAndKernelsThatBehaveAlikeShareResults) {
  constexpr uint64_t kBudget = 20'000;
  const CalibrationBatchReport report =
      CalibrateRegisteredKernels({.implementations = {key.implementation}, .device = Device::kCpu},
                                 {.execution = CurrentExecution(2),
                                  .maximum_duration_ms = 60'000,
                                  .maximum_memory_bytes = kBudget,
                                  .is_busy = [](uint32_t) { return false; }});
  size_t measured = 0;
  for (const KernelCalibrationResourceUsage& usage : report.resources) {
    EXPECT_LE(usage.peak_memory_bytes, kBudget);
    measured += usage.benchmark_cases > 0 ? 1 : 0;
  }
  EXPECT_TRUE(report.unsupported.empty());
  EXPECT_GT(measured, 10);
  EXPECT_LT(measured, report.calibrated.size() / 2);
}

TEST_F(KernelTuning, ABusyMachineLeavesTheDefaultsOrTheValuesThatWerePublished) {
  const CpuExecutionDescriptor execution = CurrentExecution(2);
  const auto values_after_calibrating = [&](int quiet_looks) {
    const CalibrationBatchReport report = CalibrateRegisteredKernels(
        {.kernels = {"Not"}, .implementations = {key.implementation}},
        {.execution = execution, .maximum_memory_bytes = 1 << 18, .is_busy = [&](uint32_t) {
           return quiet_looks-- <= 0;
         }});
    EXPECT_THAT(report.inconclusive, ElementsAre(key));
    EXPECT_TRUE(report.gains.empty());
    return TypedTuning<CpuTuning>(*registry.Snapshot().Resolve(key, execution));
  };
  EXPECT_EQ(values_after_calibrating(0), kernel::Not::Row().tuning->cpu.defaults);
  const CpuTuning earlier{12345, 4096, kNever};
  registry.PublishCalibratedProfiles(std::vector{NamedTuning(key, earlier)}, execution);
  // The other work starts after the first look.
  EXPECT_EQ(values_after_calibrating(1), earlier);
}

}  // namespace
}  // namespace opweave::testing
