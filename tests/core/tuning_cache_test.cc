#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "opweave/platform/files.h"
#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

using platform::ReadFile;

class Cache : public ::testing::Test {
 protected:
  Cache() { registry.RegisterSchema(Schema()); }

  void Save(const KernelTuningParameters& parameters,
            const CpuExecutionDescriptor& execution = CurrentExecution(2)) {
    SaveTuningCache(path, execution, std::vector{parameters}, registry);
  }

  void Edit(const std::string& from, const std::string& to) {
    std::string text = ReadFile(path);
    std::ofstream(path) << text.replace(text.find(from), from.size(), to);
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "new folder/tuning.json";
  KernelTuningRegistry registry;
};

TEST_F(Cache, AMissingFileIsEmptyAndNoWarning) {
  const TuningCacheLoadReport report = LoadTuningCache(path, registry);
  EXPECT_EQ(report.loaded, 0);
  EXPECT_EQ(report.warning, std::nullopt);
}

TEST_F(Cache, KeepsEveryTypeOfValueExactly) {
  const auto values = [](int64_t whole, double real, bool flag, const std::string& text) {
    return KernelTuningParameters{Key("Typed"),
                                  {{"whole", whole}, {"real", real}, {"flag", flag}, {"text", text}}};
  };
  registry.RegisterSchema(KernelTuningSchema(values(0, 0, false, "")));
  for (const auto& saved : {values(INT64_MAX, 2.0, true, "\"é\"\n"), values(INT64_MIN, 0.1, false, "1")}) {
    Save(saved);
    EXPECT_EQ(LoadTuningCache(path, registry).loaded, 1);
    EXPECT_EQ(registry.Snapshot().Resolve(Key("Typed"), CurrentExecution(2))->values, saved.values);
  }
}

TEST_F(Cache, LoadsEachThreadCountInOneGeneration) {
  Save(Values(2), CurrentExecution(2));
  Save(Values(3), CurrentExecution(3));
  const uint64_t before = registry.Snapshot().generation();
  LoadTuningCache(path, registry);
  EXPECT_EQ(registry.Snapshot().generation(), before + 1);
  EXPECT_EQ(Grain(registry, CurrentExecution(2)), 2);
  EXPECT_EQ(Grain(registry, CurrentExecution(3)), 3);
  EXPECT_EQ(Grain(registry, CurrentExecution(4)), 100);
}

TEST_F(Cache, KeepsButDoesNotUseEntriesOfAnotherProcessorOrAbi) {
  KernelTuningKey later_abi = Key();
  later_abi.tuning_abi = 2;
  Save(Values(7), Zen());
  Save(Values(8, later_abi));
  const std::string foreign = ReadFile(path);
  const TuningCacheLoadReport report = LoadTuningCache(path, registry);
  EXPECT_EQ(std::tuple(report.loaded, report.ignored), std::tuple(0, 2));
  EXPECT_EQ(Grain(registry, CurrentExecution(2)), 100);
  Save(Values(9));
  EXPECT_EQ(RemoveFromTuningCache(path, CurrentExecution(2), std::vector{Key()}, registry), 1);
  EXPECT_EQ(ReadFile(path), foreign);
}

TEST_F(Cache, DamageGivesAWarningAndTheDefaults) {
  Save(Values(55));
  const std::string whole = ReadFile(path);
  const auto expect_ignored = [&] {
    EXPECT_THAT(LoadTuningCache(path, registry).warning.value_or(""), HasSubstr(path.string()));
    EXPECT_EQ(Grain(registry, CurrentExecution(2)), 100);
  };
  for (const char* value : {"-55", "5.5", "\"55\"", "null", "18446744073709551615"}) {
    std::ofstream(path) << whole;
    Edit("\"grain\": 55", std::string("\"grain\": ") + value);
    expect_ignored();
  }
  // As 32 bits, this would be float32.
  std::ofstream(path) << whole;
  Edit("\"float32\"", "-4294967295");
  expect_ignored();
  for (const std::string& text : {std::string(), whole.substr(0, whole.size() / 2), std::string("[]"),
                                  std::string(100'000, '['), std::string("\xFF\xFE")}) {
    std::ofstream(path) << text;
    expect_ignored();
  }
}

TEST_F(Cache, ReadsAFileThatWindowsSaved) {
  Save(Values(55));
  Edit("{\n", "\xEF\xBB\xBF{\r\n");
  EXPECT_EQ(LoadTuningCache(path, registry).loaded, 1);
}

TEST_F(Cache, SavingOverDamageKeepsACopyAndOtherProcessorsEntries) {
  Save(Values(7), Zen());
  Save(Values(55));
  Edit("\"grain\": 55", "\"grain\": -1");
  const std::string damaged = ReadFile(path);
  Save(Values(6));
  EXPECT_EQ(ReadFile(path.string() + ".damaged"), damaged);
  const TuningCacheLoadReport report = LoadTuningCache(path, registry);
  EXPECT_EQ(std::tuple(report.loaded, report.ignored), std::tuple(1, 1));
}

TEST_F(Cache, AFileFromANewerReleaseIsNeitherUsedNorOverwritten) {
  Save(Values(55));
  Edit("\"version\": 1", "\"version\": 2");
  const std::string newer = ReadFile(path);
  EXPECT_THAT(LoadTuningCache(path, registry).warning.value_or(""), HasSubstr("newer release"));
  EXPECT_THAT(ErrorOf([&] { Save(Values(6)); }), HasSubstr("newer release"));
  EXPECT_EQ(ReadFile(path), newer);
}

TEST_F(Cache, RefusesToSaveInvalidValues) {
  EXPECT_THAT(ErrorOf([&] { Save(Values(-1)); }), HasSubstr("negative"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Cache, ProcessesThatSaveAtOnceLoseNoEntry) {
  std::vector<pid_t> writers;
  writers.reserve(4);
  for (int writer = 0; writer < 4; ++writer) {
    writers.push_back(Spawn([&] {
      for (int entry = 0; entry < 15; ++entry) Save(Values(entry, Key(Concat("K", writer, "_", entry))));
      return 0;
    }));
  }
  for (const pid_t writer : writers) EXPECT_EQ(Await(writer), 0);
  EXPECT_EQ(LoadTuningCache(path, registry).ignored, 60);
}

TEST_F(Cache, AWriterKilledMidwayLeavesTheOldCacheWholeAndUnlocked) {
  Save(Values(55));
  const std::string old_text = ReadFile(path);
  // The file size limit kills the writer once it has written 100 bytes.
  const pid_t writer = Spawn([&] {
    const rlimit no_core = {0, 0};
    const rlimit small_files = {100, 100};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &small_files);
    std::signal(SIGXFSZ, SIG_DFL);
    Save(Values(66));
    return 0;
  });
  EXPECT_EQ(Await(writer), -SIGXFSZ);
  EXPECT_EQ(ReadFile(path), old_text);
  Save(Values(77));
  LoadTuningCache(path, registry);
  EXPECT_EQ(Grain(registry, CurrentExecution(2)), 77);
}

}  // namespace
}  // namespace opweave::testing
