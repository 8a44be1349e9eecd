#include <atomic>
#include <thread>

#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

TEST(RegistryRace, ReadersSeeWholeBatchesAndRisingGenerations) {
  constexpr int kRounds = 300;
  KernelTuningRegistry registry;
  registry.RegisterSchema(Schema(Key("A")));
  registry.RegisterSchema(Schema(Key("B")));
  const uint64_t first = registry.Snapshot().generation();
  const auto publish = [&](auto change) {
    return std::jthread([change] {
      for (int round = 0; round < kRounds; ++round)
        change(std::vector{Values(round, Key("A")), Values(round, Key("B"))}, round);
    });
  };
  const auto read = [&](const std::stop_token& stop) {
    for (uint64_t last = 0; !stop.stop_requested();) {
      const auto snapshot = registry.Snapshot();
      EXPECT_EQ(snapshot.Resolve(Key("A"), Zen())->values, snapshot.Resolve(Key("B"), Zen())->values);
      EXPECT_LE(last, snapshot.generation());
      EXPECT_NE(registry.FindSchema(Key("A")), nullptr);
      last = snapshot.generation();
    }
  };
  {
    const std::jthread readers[] = {std::jthread(read), std::jthread(read)};
    const std::jthread publishers[] = {
        publish([&](const auto& batch, int) { registry.PublishProfiles(batch); }),
        publish([&](const auto& batch, int) { registry.PublishCalibratedProfiles(batch, Zen()); }),
        publish([&](const auto&, int) {
          registry.PublishProfiles({}, std::vector{Key("A"), Key("B")});
        }),
        publish([&](const auto&, int round) { registry.RegisterSchema(Schema(Key(Concat("New", round)))); })};
  }
  EXPECT_EQ(registry.Snapshot().generation(), first + uint64_t{4} * kRounds);
  EXPECT_EQ(registry.RegisteredKeys().size(), 2 + kRounds);
}

}  // namespace
}  // namespace opweave::testing
