#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

using platform::CpuSelector;

CpuSelector Exact() { return {.vendor = "amd", .family = 25, .models = {33}}; }
CpuSelector Listed() { return {.vendor = "amd", .family = 25, .models = {1, 33}}; }
CpuSelector Zen3() { return {.microarchitecture = "zen3"}; }
CpuSelector Avx2() { return {.required_features = {"avx2"}}; }
KernelTuningParameters Defaults(const KernelTuningKey& key, const CpuExecutionDescriptor&,
                                const CalibrationOptions&, CalibrationReporter&) {
  return Values(100, key);
}

class Registry : public ::testing::Test {
 protected:
  Registry() {
    registry.RegisterSchema(Schema());
    registry.RegisterSchema(Schema(Key("Second")));
  }

  /// The error of a change, which must leave the generation as it was.
  template <class Change>
  std::string Refusal(const Change& change) {
    const uint64_t before = registry.Snapshot().generation();
    std::string message = ErrorOf(change);
    EXPECT_EQ(registry.Snapshot().generation(), before);
    return message;
  }

  KernelTuningRegistry registry;
};

TEST_F(Registry, KnowsItsKeysAndNoOthers) {
  EXPECT_THAT(registry.RegisteredKeys(), ElementsAre(Key(), Key("Second")));
  EXPECT_EQ(registry.FindSchema(Key())->key(), Key());
  EXPECT_EQ(Grain(registry), 100);
  EXPECT_EQ(registry.FindSchema(Key("Absent")), nullptr);
  EXPECT_EQ(registry.Snapshot().Find(Key("Absent")), nullptr);
  EXPECT_EQ(registry.Snapshot().Resolve(Key("Absent"), Zen()), nullptr);
  EXPECT_THAT(Refusal([&] { registry.RegisterSchema(Schema()); }), HasSubstr("already has a tuning schema"));
}

TEST_F(Registry, ASnapshotNeverChangesAndOutlivesItsRegistry) {
  auto owned = std::make_unique<KernelTuningRegistry>();
  owned->RegisterSchema(Schema());
  const auto before = owned->Snapshot();
  owned->PublishProfiles(std::vector{Values(5)});
  const auto after = owned->Snapshot();
  owned.reset();
  EXPECT_EQ(after.generation(), before.generation() + 1);
  EXPECT_EQ(before.Find(Key())->Get<int64_t>("grain"), 100);
  EXPECT_EQ(after.Find(Key())->Get<int64_t>("grain"), 5);
}

TEST_F(Registry, SpecificityOutranksPriority) {
  registry.RegisterProfile(Key(), Avx2(), Values(1), 1000);
  EXPECT_EQ(Grain(registry), 1);
  registry.RegisterProfile(Key(), Zen3(), Values(2), 10);
  EXPECT_EQ(Grain(registry), 2);
  registry.RegisterProfile(Key(), Exact(), Values(3), -5);
  EXPECT_EQ(Grain(registry), 3);
  EXPECT_EQ(
      Grain(
          registry,
          {{.architecture = "aarch64", .vendor = "arm", .microarchitecture = "", .name = "", .features = {}},
           4}),
      100);
}

TEST_F(Registry, PriorityDecidesBetweenAListAndAMicroarchitecture) {
  registry.RegisterProfile(Key(), Listed(), Values(1), 1);
  registry.RegisterProfile(Key(), Zen3(), Values(2), 0);
  EXPECT_EQ(Grain(registry), 1);
  registry.RegisterProfile(Key(), Zen3(), Values(3), 2);
  EXPECT_EQ(Grain(registry), 3);
}

TEST_F(Registry, RefusesOnlyProfilesThatCouldTie) {
  registry.RegisterProfile(Key(), Zen3(), Values(1));
  registry.RegisterProfile(Key(), Avx2(), Values(1));
  for (const CpuSelector& tie : {Zen3(), Listed(), CpuSelector{.required_features = {"avx512"}}}) {
    EXPECT_THAT(Refusal([&] { registry.RegisterProfile(Key(), tie, Values(2)); }), HasSubstr("ambiguous"));
  }
  EXPECT_NO_THROW(registry.RegisterProfile(Key(), {.microarchitecture = "zen2"}, Values(2)));
  EXPECT_NO_THROW(registry.RegisterProfile(Key(), {.excluded_features = {"avx2"}}, Values(2)));
  EXPECT_NO_THROW(registry.RegisterProfile(Key("Second"), Zen3(), Values(2, Key("Second"))));
}

TEST_F(Registry, RefusesInvalidSelectorsAndValues) {
  for (const CpuSelector& invalid :
       {CpuSelector{}, CpuSelector{.vendor = ""}, CpuSelector{.family = 6},
        CpuSelector{.vendor = "amd", .models = {1}}, CpuSelector{.required_features = {"avx3"}},
        CpuSelector{.required_features = {"neon"}, .excluded_features = {"neon"}}}) {
    EXPECT_THAT(Refusal([&] { registry.RegisterProfile(Key(), invalid, Values(1)); }),
                HasSubstr("processor"));
  }
  EXPECT_THAT(Refusal([&] { registry.RegisterProfile(Key(), Zen3(), Values(-1)); }), HasSubstr("negative"));
  EXPECT_THAT(Refusal([&] { registry.RegisterProfile(Key("Second"), Zen3(), Values(1)); }),
              HasSubstr("another key"));
  EXPECT_THAT(Refusal([&] { registry.RegisterProfile(Key("Absent"), Zen3(), Values(1, Key("Absent"))); }),
              HasSubstr("no tuning schema"));
}

TEST_F(Registry, RegistersProfilesInOneGenerationOrNotAtAll) {
  std::vector<ProcessorKernelTuningProfile> profiles = {
      {Values(1), Zen3()}, {Values(2, Key("Second")), Zen3()}, {Values(3), Listed()}};
  EXPECT_THAT(Refusal([&] { registry.RegisterProfiles(profiles); }), HasSubstr("ambiguous"));
  EXPECT_EQ(Grain(registry), 100);
  profiles.pop_back();
  const uint64_t before = registry.Snapshot().generation();
  registry.RegisterProfiles(profiles);
  EXPECT_EQ(registry.Snapshot().generation(), before + 1);
  EXPECT_EQ(Grain(registry, Zen(), Key("Second")), 2);
}

TEST_F(Registry, PublishesAWholeBatchOrNothing) {
  const std::vector good = {Values(1)};
  for (const auto& batch :
       {std::vector{Values(1), Values(-1, Key("Second"))}, std::vector{Values(1), Values(1, Key("Absent"))},
        std::vector{Values(1), Values(2)}}) {
    EXPECT_THAT(Refusal([&] { registry.PublishProfiles(batch); }), HasSubstr("test/"));
    EXPECT_THAT(Refusal([&] { registry.PublishCalibratedProfiles(batch, Zen()); }), HasSubstr("test/"));
  }
  EXPECT_THAT(Refusal([&] { registry.PublishProfiles(good, std::vector{Key("Absent")}); }),
              HasSubstr("no tuning schema"));
  EXPECT_THAT(Refusal([&] { registry.PublishProfiles(good, std::vector{Key()}); }), HasSubstr("twice"));
  EXPECT_THAT(Refusal([&] { registry.PublishCalibratedProfiles(good, Zen(0)); }), HasSubstr("one thread"));
  EXPECT_EQ(Grain(registry), 100);
}

TEST_F(Registry, PublishedValuesOutrankProcessorProfiles) {
  registry.RegisterProfile(Key(), Exact(), Values(1));
  EXPECT_FALSE(registry.Snapshot().HasPublishedProfile(Key(), Zen()));
  registry.PublishCalibratedProfiles(std::vector{Values(2)}, Zen());
  EXPECT_EQ(Grain(registry), 2);
  registry.PublishProfiles(std::vector{Values(3)});
  EXPECT_EQ(Grain(registry), 3);
  EXPECT_TRUE(registry.Snapshot().HasPublishedProfile(Key(), Zen(1)));
}

TEST_F(Registry, AResetReturnsToThePortableDefaults) {
  registry.PublishCalibratedProfiles(std::vector{Values(2)}, Zen());
  registry.PublishProfiles(std::vector{Values(3)});
  registry.PublishProfiles(std::vector{Values(4, Key("Second"))}, std::vector{Key()});
  EXPECT_EQ(Grain(registry), 100);
  EXPECT_EQ(Grain(registry, Zen(), Key("Second")), 4);
  EXPECT_FALSE(registry.Snapshot().HasPublishedProfile(Key(), Zen()));
}

TEST_F(Registry, CalibratedValuesHoldForOneExecutionAlone) {
  registry.PublishCalibratedProfiles(std::vector{Values(4)}, Zen(4));
  registry.PublishCalibratedProfiles(std::vector{Values(8)}, Zen(8));
  CpuExecutionDescriptor other_model = Zen(4);
  ++other_model.processor.model;
  EXPECT_EQ(Grain(registry, Zen(4)), 4);
  EXPECT_EQ(Grain(registry, other_model), 100);
  EXPECT_TRUE(registry.Snapshot().HasPublishedProfile(Key(), Zen(4)));
  EXPECT_FALSE(registry.Snapshot().HasPublishedProfile(Key(), Zen(2)));
  EXPECT_EQ(registry.Snapshot().Find(Key())->Get<int64_t>("grain"), 100);

  registry.PublishProfiles(std::vector{Values(9, Key("Second"))});
  registry.PublishCalibratedProfiles({}, Zen(4), std::vector{Key(), Key("Second")});
  EXPECT_EQ(Grain(registry, Zen(4)), 100);
  EXPECT_EQ(Grain(registry, Zen(8)), 8);
  EXPECT_EQ(Grain(registry, Zen(4), Key("Second")), 9);
}

TEST_F(Registry, TakesOneCalibrationFunctionPerSchema) {
  EXPECT_FALSE(registry.FindCalibrationFunction(Key()));
  EXPECT_THAT(Refusal([&] { registry.RegisterCalibrationFunction(Key("Absent"), Defaults); }),
              HasSubstr("no tuning schema"));
  EXPECT_THAT(Refusal([&] { registry.RegisterCalibrationFunction(Key(), {}); }), HasSubstr("empty"));
  registry.RegisterCalibrationFunction(Key(), Defaults);
  EXPECT_TRUE(registry.FindCalibrationFunction(Key()));
  EXPECT_THAT(Refusal([&] { registry.RegisterCalibrationFunction(Key(), Defaults); }), HasSubstr("already"));
}

TEST_F(Registry, CountsEachKindOfAccess) {
  EXPECT_EQ(registry.AccessCounts(), KernelTuningRegistryAccessCounts{});
  const auto snapshot = registry.Snapshot();
  for (int count = 0; count < 2; ++count) snapshot.Find(Key());
  for (int count = 0; count < 3; ++count) snapshot.Resolve(Key(), Zen());
  EXPECT_EQ(registry.AccessCounts(), (KernelTuningRegistryAccessCounts{1, 2, 3}));
}

TEST(ProcessRegistry, IsWhatTheFreeFunctionsChange) {
  const KernelTuningKey key = Key("Global");
  RegisterKernelTuningSchema(Schema(key));
  RegisterKernelTuningProfile(key, Zen3(), Values(6, key));
  RegisterKernelCalibrationFunction(key, Defaults);
  EXPECT_EQ(Grain(GetKernelTuningRegistry(), Zen(), key), 6);
  EXPECT_EQ(CalibrateRegisteredKernels({.kernels = {"Global"}}, {.execution = Zen()}).calibrated.size(), 1);
  EXPECT_EQ(Grain(GetKernelTuningRegistry(), Zen(), key), 100);
}

}  // namespace
}  // namespace opweave::testing
