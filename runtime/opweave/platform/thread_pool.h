#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "opweave/base/executor.h"

namespace opweave::platform {

inline constexpr uint32_t kMaxThreads = 1024;

/// The default executor. Each thread starts on its own share of the tasks, the same from call to call so
/// that its cache stays warm, and then helps the others. A job of few tasks leaves the other workers alone.
/// Workers start on first use, and again after a fork; between jobs they spin briefly and then sleep. A
/// caller that finds the workers busy, as a nested one does, runs its tasks itself.
class ThreadPool final : public runtime::Executor {
 public:
  /// `threads` counts the caller, and is from 1 to kMaxThreads.
  explicit ThreadPool(uint32_t threads);
  ~ThreadPool() override;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  uint32_t concurrency() const override { return threads_; }
  void Run(size_t count, runtime::Task task) override;

  /// Calls `body` with a pool whose workers are the host's threads. They stay until it returns, so that its
  /// jobs start as quickly as on workers of our own. It makes do with the threads that the host can spare.
  static void Borrowing(runtime::Executor& host, const std::function<void(runtime::Executor&)>& body);

 private:
  class Workers;  ///< The threads, and their current job.

  Workers& CurrentWorkers();

  uint32_t threads_;
  std::atomic<Workers*> workers_{nullptr};
};

/// The process's pool of this size, shared by all who ask for it. 0 means AvailableCpus().
std::shared_ptr<runtime::Executor> SharedThreadPool(uint32_t threads = 0);

}  // namespace opweave::platform
