#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "opweave/base/operator_row.h"

namespace opweave::runtime {

/// A reference to a callable that takes a task index. It owns nothing and never allocates.
struct Task {
  void (*call)(const void* context, size_t index);
  const void* context;

  void operator()(size_t index) const { call(context, index); }

  template <class Body>
  static Task Of(const Body& body) {
    return {[](const void* context, size_t index) { (*static_cast<const Body*>(context))(index); }, &body};
  }
};

/// Where parallel work runs. A host implements this to lend its own threads.
class Executor {
 public:
  virtual ~Executor() = default;

  /// How many tasks can run at once, counting the caller's thread.
  virtual uint32_t concurrency() const = 0;

  /// Runs task(0) to task(count - 1) and returns when all have ended. Rethrows a task's exception, after
  /// which other tasks may not have run. Callers may be concurrent or nested.
  virtual void Run(size_t count, Task task) = 0;

  template <class Body>
  void ParallelFor(size_t count, const Body& body) {
    Run(count, Task::Of(body));
  }
};

/// The threads of one call, and about how many shares to cut its work into.
struct Team {
  Executor* executor = nullptr;  ///< Null if the call stays on this thread.
  int64_t tasks = 1;
  int64_t pieces = 1;  ///< The least number of shares, even on one thread, so that long work can be stopped.

  /// How many threads take part.
  int64_t threads() const {
    return executor != nullptr ? std::min<int64_t>(tasks, executor->concurrency()) : 1;
  }

  /// How many shares the work is cut into, unless it has fewer items.
  int64_t shares() const { return std::max(executor != nullptr ? tasks : 1, pieces); }

  /// Calls body(begin, end) on ranges that together cover 0 to `count`. If there are several, it throws
  /// Cancelled between them once the work should stop.
  template <class Body>
  void ForRanges(int64_t count, const Body& body) const {
    if (shares() <= 1 || count <= 1) return body(int64_t{0}, count);
    RunShares(count, std::min(shares(), count),
              {[](const void* context, int64_t begin, int64_t end) {
                 (*static_cast<const Body*>(context))(begin, end);
               },
               &body});
  }

 private:
  struct RangeTask {
    void (*call)(const void* context, int64_t begin, int64_t end);
    const void* context;
  };

  void RunShares(int64_t count, int64_t shares, RangeTask task) const;
};

/// How many threads a call of this size is worth. The threshold pays for two, and each half of it for one
/// more.
inline int64_t ThreadCount(int64_t bytes, const CpuTuning& tuning, const Executor* executor) {
  // A threshold that was raised for a slow wake-up must not keep a large call from the other threads.
  constexpr int64_t kMostBytesPerThread = 96 << 10;
  if (executor == nullptr || bytes < tuning.parallel_min_bytes) return 1;
  const int64_t share = std::min(tuning.parallel_min_bytes / 2, kMostBytesPerThread);
  return std::min<int64_t>(share > 0 ? bytes / share : INT64_MAX, executor->concurrency());
}

/// How many tasks a call of this size is cut into: 1 to stay on the calling thread, or a multiple of its
/// ThreadCount.
inline int64_t TaskCount(int64_t bytes, const CpuTuning& tuning, const Executor* executor) {
  const int64_t threads = ThreadCount(bytes, tuning, executor);
  return threads <= 1 ? 1 : ((bytes / threads - 1) / tuning.task_bytes + 1) * threads;
}

/// The team for a call that reads and writes this many bytes.
inline Team TeamOf(int64_t bytes, const CpuTuning& tuning, Executor* executor) {
  constexpr int64_t kBytesBetweenStops = 16 << 20;
  return {executor, TaskCount(bytes, tuning, executor), bytes / kBytesBetweenStops + 1};
}

}  // namespace opweave::runtime
