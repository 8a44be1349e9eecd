#include "opweave/platform/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <latch>
#include <numeric>
#include <set>
#include <thread>

#include "support/assertions.h"

// ThreadSanitizer otherwise ends a child that starts a thread after a fork.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() {  // NOLINT
  return "die_after_fork=0";
}

namespace opweave::testing {
namespace {

using platform::ThreadPool;

/// Plain writes, so that ThreadSanitizer checks that the pool orders them before the return.
bool RunsEachTaskOnce(ThreadPool& pool, size_t count) {
  std::vector<int> runs(count);
  pool.ParallelFor(count, [&runs](size_t index) { ++runs[index]; });
  return runs == std::vector<int>(count, 1);
}

/// Runs `body` on every thread of the pool at once; it ends only if they all take part.
template <class Body>
void OnEveryThread(ThreadPool& pool, const Body& body) {
  std::latch all_here(pool.concurrency());
  pool.ParallelFor(pool.concurrency(), [&](size_t index) {
    all_here.arrive_and_wait();
    body(index);
  });
}

/// A new thread on the stack of one that did not survive a fork gets its id, which ThreadSanitizer refuses.
/// Asking for larger stacks than those rules them out.
void AvoidInheritedStacks() {
  pthread_attr_t attributes;
  size_t size = 0;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_setstacksize(&attributes, 2 * size);
  pthread_setattr_default_np(&attributes);
}

TEST(ThreadPool, BorrowsAHostsThreadsAndGivesThemBackAfterAnError) {
  for (const uint32_t threads : {1, 2, 5}) {
    ThreadPool host(threads);
    const std::thread::id caller = std::this_thread::get_id();
    ThreadPool::Borrowing(host, [&](runtime::Executor& borrowed) {
      auto& pool = dynamic_cast<ThreadPool&>(borrowed);
      EXPECT_EQ(std::this_thread::get_id(), caller);
      OnEveryThread(pool, [](size_t) {});
      for (size_t count = 0; count < 200; ++count) EXPECT_TRUE(RunsEachTaskOnce(pool, count));
    });
    EXPECT_THROW(ThreadPool::Borrowing(host, [](runtime::Executor&) { Fail("stop"); }), Error);
    OnEveryThread(host, [](size_t) {});
  }
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const uint32_t threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (size_t count = 0; count < 300; ++count) ASSERT_TRUE(RunsEachTaskOnce(pool, count));
  }
}

TEST(ThreadPool, WakesWorkersThatHaveGoneToSleep) {
  ThreadPool pool(3);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::thread::id> ids(3);
    OnEveryThread(pool, [&ids](size_t index) { ids[index] = std::this_thread::get_id(); });
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 3);
    std::this_thread::sleep_for(std::chrono::microseconds(50 * round));
  }
}

TEST(ThreadPool, LeavesAJobOfFewTasksToTheSameFewWorkers) {
  ThreadPool pool(33);
  for (const size_t width : {33, 2, 5, 17, 3}) {
    std::set<std::thread::id> seen;
    for (int round = 0; round < 8; ++round) {
      std::vector<std::thread::id> ids(width);
      std::latch all_here(static_cast<ptrdiff_t>(width));
      pool.ParallelFor(width, [&](size_t index) {
        all_here.arrive_and_wait();
        ids[index] = std::this_thread::get_id();
      });
      seen.insert(ids.begin(), ids.end());
      std::this_thread::sleep_for(std::chrono::microseconds(100 * round));
    }
    EXPECT_EQ(seen.size(), width);
  }
}

TEST(ThreadPool, RunsJobsOfChangingWidthOnMoreThreadsThanCores) {
  for (int round = 0; round < 10; ++round) {
    ThreadPool pool(64);
    for (size_t job = 0; job < 100; ++job) ASSERT_TRUE(RunsEachTaskOnce(pool, job * job % 131));
  }
}

TEST(ThreadCount, GrowsWithTheSizeOfACall) {
  const ThreadPool pool(64);
  const auto threads = [&pool](int64_t kib, int64_t threshold_kib) {
    return runtime::ThreadCount(kib << 10, {threshold_kib << 10, 1 << 19, 0}, &pool);
  };
  EXPECT_EQ(threads(47, 48), 1);
  EXPECT_EQ(threads(48, 48), 2);
  EXPECT_EQ(threads(240, 48), 10);
  EXPECT_EQ(threads(1 << 20, 48), 64);
  EXPECT_EQ(threads(1, 0), 64);
  EXPECT_EQ(threads(9599, 9600), 1);
  EXPECT_EQ(threads(9600, 9600), 64);
}

TEST(ThreadPool, ServesConcurrentCallers) {
  ThreadPool pool(3);
  std::atomic<int> failures = 0;
  {
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (size_t round = 0; round < 1000; ++round) failures += RunsEachTaskOnce(pool, round % 17) ? 0 : 1;
      });
    }
  }
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPool, ServesNestedCallers) {
  ThreadPool pool(3);
  std::atomic<int> successes = 0;
  OnEveryThread(pool, [&](size_t) {
    pool.ParallelFor(4, [&](size_t) { successes += RunsEachTaskOnce(pool, 9) ? 1 : 0; });
  });
  EXPECT_EQ(successes, 12);
}

TEST(ThreadPool, PassesAWorkersExceptionToTheCallerAndStaysUsable) {
  ThreadPool pool(3);
  const auto caller = std::this_thread::get_id();
  const auto throw_on_workers = [caller](size_t) {
    if (std::this_thread::get_id() != caller) throw std::invalid_argument("from a worker");
  };
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(ErrorOf([&] { OnEveryThread(pool, throw_on_workers); }), "from a worker");
  EXPECT_TRUE(RunsEachTaskOnce(pool, 50));
}

TEST(ThreadPool, WorkersRoundAsTheCallerDoes) {
  ThreadPool pool(2);
  std::vector<float> sums(2);
  const auto add = [&sums](size_t index) {
    volatile float tiny = 1e-20F;
    sums[index] = 1 + tiny;
  };
  OnEveryThread(pool, add);
  std::fesetround(FE_UPWARD);
  OnEveryThread(pool, add);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(sums, ElementsAre(1 + 0x1p-23F, 1 + 0x1p-23F));
}

TEST(ThreadPool, HasWorkersAgainAfterAForkInTheMiddleOfAJob) {
  auto pool = std::make_unique<ThreadPool>(3);
  std::latch started(1);
  std::latch forked(1);
  const std::jthread busy([&] {
    OnEveryThread(*pool, [&](size_t index) {
      if (index == 0) started.count_down();
      forked.wait();
    });
  });
  started.wait();
  const pid_t child = Spawn([&] {
    AvoidInheritedStacks();
    OnEveryThread(*pool, [](size_t) {});
    const bool works = RunsEachTaskOnce(*pool, 100);
    pool.reset();
    return works ? 0 : 1;
  });
  forked.count_down();
  EXPECT_EQ(Await(child), 0);
}

TEST(ThreadPool, AChildCanDestroyAPoolThatItNeverUsed) {
  auto pool = std::make_unique<ThreadPool>(2);
  ASSERT_TRUE(RunsEachTaskOnce(*pool, 10));
  EXPECT_EQ(Await(Spawn([&] {
              pool.reset();
              return 0;
            })),
            0);
}

TEST(ThreadPool, IsSharedBySizeAndRefusesAbsurdSizes) {
  const auto pool = platform::SharedThreadPool(3);
  EXPECT_EQ(platform::SharedThreadPool(3), pool);
  EXPECT_THAT(ErrorOf([] { platform::SharedThreadPool(100'000); }), HasSubstr("from 1 to 1024"));
}

}  // namespace
}  // namespace opweave::testing
