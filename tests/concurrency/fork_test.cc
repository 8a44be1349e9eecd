#include <atomic>
#include <thread>

#include "opweave/base/fork_safety.h"
#include "opweave/core.h"
#include "support/assertions.h"

namespace opweave::testing {
namespace {

using namespace runtime;

TEST(Fork, WaitsForAMutexThatAnotherThreadHolds) {
  ForkSafeMutex mutex;
  std::atomic<bool> is_held = false;
  bool has_finished = false;
  const std::jthread holder([&] {
    const std::lock_guard lock(mutex);
    is_held = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    has_finished = true;
  });
  while (!is_held) std::this_thread::yield();
  const pid_t child = Spawn([&] {
    const std::lock_guard lock(mutex);
    return has_finished ? 7 : 0;
  });
  EXPECT_EQ(Await(child), 7);
}

TEST(Fork, DoesNotWaitForItsOwnThread) {
  const ForkDelay delay;
  EXPECT_EQ(Await(Spawn([] { return KernelDispatchTable().Find("", "None", 1) == nullptr ? 7 : 0; })), 7);
}

}  // namespace
}  // namespace opweave::testing
