#include "opweave/platform/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <exception>
#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"
#include "opweave/base/interruption.h"
#include "opweave/platform/available_cpus.h"
#include "opweave/platform/process_affinity.h"
#include "opweave/platform/processor_state.h"

namespace opweave::platform {
namespace {

/// Counts the forks that led to this process. Threads of an earlier generation do not exist here.
std::atomic<uint32_t> fork_generation{0};
[[maybe_unused]] const int kForkCounter =
    pthread_atfork(nullptr, nullptr, [] { fork_generation.fetch_add(1); });

runtime::ForkSafeMutex shared_pools_mutex;

/// Polls `ready` for long enough to bridge the gap between two nodes of a model. Returns whether it held.
template <class Condition>
bool SpinUntil(const Condition& ready) {
  constexpr auto kSpinTime = std::chrono::microseconds(200);
  constexpr int kPollsPerYield = 128;
  std::chrono::steady_clock::time_point deadline;
  for (bool first = true;; first = false) {
    for (int poll = 0; poll < kPollsPerYield; ++poll) {
      if (ready()) return true;
      PauseProcessor();
    }
    const auto now = std::chrono::steady_clock::now();
    if (first) deadline = now + kSpinTime;
    if (now >= deadline) return false;
    // The thread that we wait for may be queued on this very CPU.
    std::this_thread::yield();
  }
}

}  // namespace

/// The workers of one process, and the one job that they share.
class ThreadPool::Workers {
 public:
  /// With `is_borrowed`, it starts no thread, and others call Help.
  explicit Workers(uint32_t threads, bool is_borrowed = false) : shares_(threads), started_(is_borrowed) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    Dismiss();
    for (std::thread& worker : threads_) worker.join();
  }

  void Dismiss() {
    stopping_.store(true);
    Announce(shares_.size(), 0);
  }

  /// Makes this thread a worker until Dismiss.
  void Help(size_t self) {
    const uint64_t float_control = ReadFloatControl();
    runtime::Interruption* const interruption = runtime::Interruption::Current();
    Serve(self);
    WriteFloatControl(float_control);
    runtime::Interruption::SetCurrent(interruption);
  }

  bool inherited() const { return generation_ != fork_generation.load(std::memory_order_relaxed); }

  /// Runs a job, or returns false if another caller has the workers.
  bool TryRun(size_t count, runtime::Task task) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    if (!started_) StartWorkers();
    job_.call = task.call;
    job_.context.store(task.context, std::memory_order_relaxed);
    job_.count = count;
    job_.float_control = ReadFloatControl();
    job_.interruption = runtime::Interruption::Current();
    const size_t threads = std::min(count, shares_.size());
    Announce(threads, kOpen);

    Work(0, threads);
    // Every task is claimed, so there is no need to wait for a worker that has not joined yet.
    if ((job_.state.fetch_sub(kOpen) & kJoinedMask) != 0) {
      while (!SpinUntil([&] { return (job_.state.load() & kJoinedMask) == 0; })) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
    }
    for (Share& share : std::span(shares_).first(threads)) share.claimed.store(0, std::memory_order_relaxed);
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    const std::exception_ptr caller_failure = std::exchange(caller_failure_, nullptr);
    if (failure) failed_.store(false);
    taken_.store(false, std::memory_order_release);
    // The caller's own comes first, as the workers' may only follow from it.
    if (caller_failure || failure) std::rethrow_exception(caller_failure ? caller_failure : failure);
    return true;
  }

 private:
  // Job::state holds, from its lowest bit: the workers inside the job, whether more may join, how many
  // threads it is for, and its number.
  static constexpr uint64_t kJoinedMask = 0xFFFF;
  static constexpr uint64_t kOpen = uint64_t{1} << 16;
  static constexpr uint64_t kOneThread = uint64_t{1} << 17;
  static constexpr uint64_t kNextJob = kOneThread * 2 * kMaxThreads;

  static size_t ThreadsOf(uint64_t state) { return state % kNextJob / kOneThread; }

  struct alignas(128) Job {
    std::atomic<uint64_t> state{0};
    decltype(runtime::Task::call) call = nullptr;
    std::atomic<const void*> context{nullptr};  ///< A worker reads it before it joins, to prefetch.
    size_t count = 0;
    uint64_t float_control = 0;
    runtime::Interruption* interruption = nullptr;
  };

  struct alignas(128) Share {
    std::atomic<size_t> claimed{0};
  };

  /// Workers 2^k to 2^(k+1) - 1 sleep together, so a job wakes at most twice as many as it is for, in few
  /// calls.
  struct SleepGroup {
    std::atomic<uint32_t> sleepers{0};
    std::atomic<uint32_t> wakeups{0};
  };

  void StartWorkers() {
    started_ = true;
    try {
      // They would otherwise inherit the one CPU that OpenMP may have pinned this thread to.
      const std::optional<cpu_set_t> allowed = ProcessAffinity();
      for (size_t self = 1; self < shares_.size(); ++self) {
        std::thread& worker = threads_.emplace_back([this, self] { Serve(self); });
        if (allowed) pthread_setaffinity_np(worker.native_handle(), sizeof(*allowed), &*allowed);
      }
    } catch (const std::exception&) {
      // Out of threads or memory. Those that did start, or the caller alone, take over the other shares.
      return;
    }
  }

  /// Between jobs no worker writes the state.
  void Announce(size_t threads, uint64_t flags) {
    const uint64_t number = job_.state.load(std::memory_order_relaxed) / kNextJob + 1;
    job_.state.store(number * kNextJob + threads * kOneThread + flags);
    for (SleepGroup& group : std::span(sleep_groups_).first(std::bit_width(threads - 1))) {
      if (group.sleepers.load() == 0) continue;
      group.wakeups.fetch_add(1);
      group.wakeups.notify_all();
    }
  }

  void Serve(size_t self) {
    uint64_t last_job = 0;
    for (;;) {
      uint64_t state = AwaitJobAfter(last_job, self);
      if (stopping_.load()) return;
      PrefetchJob(self);
      const auto may_join = [&] { return (state & kOpen) != 0 && self < ThreadsOf(state); };
      while (may_join() && !job_.state.compare_exchange_weak(state, state + 1)) {
      }
      // A state that was read after the check above may be the one that asks to stop.
      if (!may_join() && stopping_.load()) return;
      last_job = state / kNextJob;
      if (!may_join()) continue;
      // The caller's rounding and flush-to-zero modes, so that the thread count changes no result.
      if (ReadFloatControl() != job_.float_control) WriteFloatControl(job_.float_control);
      runtime::Interruption::SetCurrent(job_.interruption);
      Work(self, ThreadsOf(state));
      job_.state.fetch_sub(1);
    }
  }

  /// A line from another core's cache can take 200 ns, so these misses overlap that of joining.
  void PrefetchJob(size_t self) {
    PrefetchToWrite(&shares_[self]);
    __builtin_prefetch(job_.context.load(std::memory_order_relaxed));
  }

  uint64_t AwaitJobAfter(uint64_t last_job, size_t self) {
    SleepGroup& group = sleep_groups_[std::bit_width(self) - 1];
    uint64_t state = 0;
    const auto arrived = [&] {
      state = job_.state.load();
      return state / kNextJob != last_job && self < ThreadsOf(state);
    };
    while (!SpinUntil(arrived)) {
      group.sleepers.fetch_add(1);
      const uint32_t wakeups = group.wakeups.load();
      if (!arrived()) group.wakeups.wait(wakeups);
      group.sleepers.fetch_sub(1);
    }
    return state;
  }

  void Work(size_t self, size_t threads) {
    const runtime::Task task{job_.call, job_.context.load(std::memory_order_relaxed)};
    const size_t count = job_.count;
    for (size_t offset = 0; offset < threads; ++offset) {
      const size_t owner = self + offset < threads ? self + offset : self + offset - threads;
      const size_t first = count / threads * owner + std::min(owner, count % threads);
      const size_t length = count / threads + (owner < count % threads ? 1 : 0);
      std::atomic<size_t>& claimed = shares_[owner].claimed;
      while (claimed.load(std::memory_order_relaxed) < length) {
        const size_t index = claimed.fetch_add(1, std::memory_order_relaxed);
        if (index >= length) break;
        // The caller waits for a worker's last look at the other shares.
        if (self != 0 && index + 1 == length)
          __builtin_prefetch(&shares_[owner + 1 < threads ? owner + 1 : 0]);
        try {
          task(first + index);
        } catch (...) {
          if (self == 0 ? !caller_failure_ : !failed_.exchange(true))
            (self == 0 ? caller_failure_ : failure_) = std::current_exception();
        }
      }
    }
  }

  Job job_;
  // Read by every thread, and rarely written.
  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  std::exception_ptr failure_;
  const uint32_t generation_ = fork_generation.load();
  std::array<SleepGroup, std::bit_width(kMaxThreads - 1)> sleep_groups_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> stopping_{false};
  // Touched by callers alone.
  alignas(128) std::atomic<bool> taken_{false};
  std::exception_ptr caller_failure_;
  bool started_;
};

ThreadPool::ThreadPool(uint32_t threads) : threads_(threads) {
  if (threads < 1 || threads > kMaxThreads) {
    Fail("the number of threads must be from 1 to ", kMaxThreads, ", not ", threads);
  }
}

ThreadPool::~ThreadPool() {
  // Inherited workers are abandoned: their threads cannot be joined.
  const Workers* workers = workers_.load();
  if (workers != nullptr && !workers->inherited()) delete workers;
}

ThreadPool::Workers& ThreadPool::CurrentWorkers() {
  Workers* workers = workers_.load(std::memory_order_acquire);
  if (workers != nullptr && !workers->inherited()) return *workers;
  auto fresh = std::make_unique<Workers>(threads_);
  return workers_.compare_exchange_strong(workers, fresh.get()) ? *fresh.release() : *workers;
}

void ThreadPool::Run(size_t count, runtime::Task task) {
  if (count > 1 && threads_ > 1 && CurrentWorkers().TryRun(count, task)) return;
  for (size_t index = 0; index < count; ++index) task(index);
}

void ThreadPool::Borrowing(runtime::Executor& host, const std::function<void(runtime::Executor&)>& body) {
  ThreadPool pool(std::min(host.concurrency(), kMaxThreads));
  Workers& workers = *new Workers(pool.threads_, true);
  pool.workers_.store(&workers);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<uint32_t> helpers = 0;
  std::atomic<bool> has_leader = false;
  host.ParallelFor(pool.threads_, [&](size_t) {
    // The caller leads, unless the host gives it no task.
    if (std::this_thread::get_id() != caller) {
      if (const uint32_t self = ++helpers; self < pool.threads_) return workers.Help(self);
    }
    if (has_leader.exchange(true)) return;
    const std::unique_ptr<Workers, void (*)(Workers*)> dismissal(
        &workers, [](Workers* helping) { helping->Dismiss(); });
    body(pool);
  });
}

std::shared_ptr<runtime::Executor> SharedThreadPool(uint32_t threads) {
  struct Pools {
    std::shared_ptr<ThreadPool> default_pool;
    std::map<uint32_t, std::weak_ptr<ThreadPool>> by_size;
  };
  const bool is_default = threads == 0;
  if (is_default) threads = std::min(AvailableCpus(), kMaxThreads);
  const std::lock_guard lock(shared_pools_mutex);
  // Never destroyed, because other threads may still run kernels while the process exits.
  static auto& pools = *new Pools;
  std::shared_ptr<ThreadPool> pool = pools.by_size[threads].lock();
  if (!pool) pools.by_size[threads] = pool = std::make_shared<ThreadPool>(threads);
  if (is_default) pools.default_pool = pool;
  return pool;
}

}  // namespace opweave::platform
