#include "opweave/external/abandonable.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <memory>
#include <thread>

#include "opweave/base/interruption.h"

namespace opweave::external {
namespace {

bool RunUnder(const std::stop_source& source, std::function<bool()> step) {
  const runtime::StopConditions conditions{.token = source.get_token()};
  const runtime::Interruption interruption(conditions);
  return RunAbandonable(std::move(step));
}

TEST(Abandonable, StaysOnTheCallersThreadIfNothingCanStopIt) {
  EXPECT_TRUE(
      RunAbandonable([caller = std::this_thread::get_id()] { return std::this_thread::get_id() == caller; }));
}

TEST(Abandonable, PassesOnWhatTheStepReturnsOrThrows) {
  const std::stop_source source;
  EXPECT_FALSE(RunUnder(source, [] { return false; }));
  EXPECT_THROW(RunUnder(source, []() -> bool { throw std::bad_alloc(); }), std::bad_alloc);
}

TEST(Abandonable, AStopLeavesTheStepAndTheNextOneWaitsForIt) {
  struct Progress {
    std::latch may_end{1};
    std::atomic<int> ended = 0;
  };
  const auto progress = std::make_shared<Progress>();
  std::stop_source source;
  const auto stop_and_linger = [progress, source]() mutable {
    source.request_stop();
    progress->may_end.wait();
    return ++progress->ended > 0;
  };
  EXPECT_THROW(RunUnder(source, stop_and_linger), Cancelled);
  EXPECT_THROW(RunUnder(source, [progress] { return ++progress->ended > 0; }), Cancelled);
  EXPECT_EQ(progress->ended, 0);
  progress->may_end.count_down();
  EXPECT_TRUE(RunUnder(std::stop_source(), [progress] { return progress->ended == 1; }));
}

}  // namespace
}  // namespace opweave::external
