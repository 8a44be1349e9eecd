#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

class Batch : public ::testing::Test {
 protected:
  Batch() {
    for (const char* kernel : {"A", "B", "NoCallback"}) registry.RegisterSchema(Schema(Key(kernel)));
    registry.RegisterCalibrationFunction(
        Key("A"), [this](const auto& key, const auto& execution, const auto& given, auto& reporter) {
          seen_execution = execution;
          seen_options = given;
          reporter.AddDiagnostic("first");
          reporter.AddDiagnostic("second");
          reporter.RecordBenchmark(500, 10);
          reporter.RecordBenchmark(300, 20);
          return Values(1, key);
        });
    registry.RegisterCalibrationFunction(
        Key("B"), [this](const auto&, const auto&, const auto&, auto&) { return result_of_b(); });
  }

  KernelTuningRegistry registry;
  CalibrationOptions options{.execution = Zen()};
  CpuExecutionDescriptor seen_execution;
  CalibrationOptions seen_options;
  std::function<KernelTuningParameters()> result_of_b = [] { return Values(2, Key("B")); };
};

TEST_F(Batch, PublishesOneGenerationAndReportsEachKey) {
  const uint64_t before = registry.Snapshot().generation();
  const CalibrationBatchReport report = CalibrateKernels(registry, {}, options);
  EXPECT_EQ(report.published_generation, before + 1);
  EXPECT_EQ(registry.Snapshot().generation(), before + 1);
  EXPECT_EQ(report.successful_profiles().size(), 2);
  EXPECT_THAT(report.unsupported, ElementsAre(Key("NoCallback")));
  ASSERT_EQ(report.diagnostics.size(), 2);
  EXPECT_EQ(report.diagnostics[1].key, Key("A"));
  EXPECT_EQ(report.diagnostics[1].message, "second");
  const KernelCalibrationResourceUsage& usage = report.resources.at(0);
  EXPECT_EQ(std::tuple(usage.key, usage.benchmark_cases, usage.peak_memory_bytes, usage.measured_duration_ns),
            std::tuple(Key("A"), 2, 500, 30));
  EXPECT_EQ(Grain(registry, Zen(), Key("B")), 2);
  EXPECT_EQ(Grain(registry, Zen(2), Key("B")), 100);
}

TEST_F(Batch, PublishesNothingUnlessEveryCallbackSucceeds) {
  const uint64_t before = registry.Snapshot().generation();
  result_of_b = []() -> KernelTuningParameters { throw std::runtime_error("broken"); };
  EXPECT_THROW(CalibrateKernels(registry, {}, options), std::runtime_error);
  result_of_b = [] { return Values(-1, Key("B")); };
  EXPECT_THAT(ErrorOf([&] { CalibrateKernels(registry, {}, options); }), HasSubstr("negative"));
  result_of_b = [] { return Values(1, Key("NoCallback")); };
  EXPECT_THAT(ErrorOf([&] { CalibrateKernels(registry, {}, options); }), HasSubstr("another key"));
  EXPECT_EQ(registry.Snapshot().generation(), before);
}

TEST_F(Batch, OnlyMissingSkipsPublishedProfilesButNotRegisteredOnes) {
  registry.PublishCalibratedProfiles(std::vector{Values(7, Key("A"))}, Zen());
  registry.RegisterProfile(Key("B"), {.vendor = "amd"}, Values(8, Key("B")));
  const CalibrationBatchReport report = CalibrateKernels(registry, {.only_missing = true}, options);
  EXPECT_THAT(report.skipped, ElementsAre(Key("A")));
  EXPECT_EQ(Grain(registry, Zen(), Key("A")), 7);
  EXPECT_EQ(Grain(registry, Zen(), Key("B")), 2);
  EXPECT_EQ(CalibrateKernels(registry, {.only_missing = true}, options).published_generation,
            report.published_generation);
}

TEST_F(Batch, CallbacksGetTheBudgetsAndNoMoreThreadsThanAllowed) {
  CalibrateKernels(registry, {}, {Zen(8), 30, 4096, 2});
  EXPECT_EQ(seen_execution, Zen(2));
  EXPECT_EQ(seen_options.maximum_duration_ms, 30);
  EXPECT_EQ(seen_options.maximum_memory_bytes, 4096);
  EXPECT_EQ(Grain(registry, Zen(2), Key("A")), 1);
  EXPECT_THAT(ErrorOf([&] { CalibrateKernels(registry, {}, {.maximum_threads = 0}); }),
              HasSubstr("one thread"));
  CalibrateKernels(registry, {}, {});
  EXPECT_EQ(seen_execution, CurrentExecution());
}

TEST_F(Batch, TheProgressCallbackCanCancel) {
  options.on_progress = [](const KernelTuningKey&, size_t done, size_t total) {
    if (done == 1 && total == 2) throw std::runtime_error("cancelled");
  };
  EXPECT_THROW(CalibrateKernels(registry, {}, options), std::runtime_error);
  EXPECT_EQ(Grain(registry, Zen(), Key("A")), 100);
}

TEST(Selection, NeedsEveryFieldThatIsGiven) {
  using Selection = KernelCalibrationSelection;
  EXPECT_TRUE(Selection{}.Matches(Key()));
  EXPECT_TRUE(
      (Selection{"test", {"Other", "Blend"}, {"plain"}, {kInt8, kFloat32}, Device::kCpu}.Matches(Key())));
  for (const Selection& selection :
       {Selection{.library = "other", .kernels = {"Blend"}}, Selection{.kernels = {"Other"}},
        Selection{.implementations = {"other"}}, Selection{.element_types = {kInt8}},
        Selection{.device = Device::kCuda}}) {
    EXPECT_FALSE(selection.Matches(Key()));
  }
}

}  // namespace
}  // namespace opweave::testing
