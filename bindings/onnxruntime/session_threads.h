// Runs parallel work on ONNX Runtime's own threads, since two pools that spin slow each other down.
#pragma once

#include <utility>

#include "onnxruntime/api.h"
#include "opweave/base/borrowed_threads.h"
#include "opweave/base/interruption.h"

namespace opweave::ort {

/// The threads of whichever session is running a node on this thread.
class SessionThreads final : public runtime::BorrowedThreads {
 public:
  /// While it lives, work from this thread goes to `pool`, or else to the one behind a node's context.
  class Scope {
   public:
    Scope(Api api, const OrtKernelContext* context, runtime::Executor* pool = nullptr)
        : api_(api), context_(context), pool_(pool), outer_(std::exchange(current, this)) {}
    ~Scope() { current = outer_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    /// How many parallel jobs have started in this scope.
    size_t jobs() const { return jobs_; }

   private:
    friend SessionThreads;

    Api api_;
    const OrtKernelContext* context_;
    runtime::Executor* pool_;
    Scope* outer_;
    mutable size_t jobs_ = 0;
  };

  /// The API does not tell how many threads a session has. If it has fewer, spare tasks wait their turn.
  explicit SessionThreads(uint32_t expected_threads) : expected_threads_(expected_threads) {}

  uint32_t concurrency() const override { return expected_threads_; }

 private:
  struct Job {
    runtime::Task task;
    runtime::Interruption* interruption = runtime::Interruption::Current();
  };

  static void RunTask(void* data, size_t index) {
    const Job& job = *static_cast<const Job*>(data);
    runtime::Interruption* const own = runtime::Interruption::Current();
    runtime::Interruption::SetCurrent(job.interruption);
    job.task(index);
    runtime::Interruption::SetCurrent(own);
  }

  /// ONNX Runtime's pool must not be entered from inside a task, so a nested call stays on its thread.
  void Distribute(size_t count, runtime::Task task) override {
    Scope* const scope = std::exchange(current, nullptr);
    if (scope == nullptr) {
      for (size_t index = 0; index < count; ++index) task(index);
      return;
    }
    ++scope->jobs_;
    Job job{task};
    OrtStatus* status = nullptr;
    if (scope->pool_ != nullptr) {
      scope->pool_->Run(count, task);
    } else {
      status = scope->api_->KernelContext_ParallelFor(scope->context_, RunTask, count, 0, &job);
    }
    current = scope;
    scope->api_.Check(status);
  }

  static inline thread_local Scope* current = nullptr;

  uint32_t expected_threads_;
};

}  // namespace opweave::ort
