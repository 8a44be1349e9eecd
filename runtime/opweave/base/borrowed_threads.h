#pragma once

#include <atomic>
#include <exception>

#include "opweave/base/executor.h"

namespace opweave::runtime {

/// A host's threads, behind a C interface that no exception may cross.
class BorrowedThreads : public Executor {
 public:
  void Run(size_t count, Task task) final {
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    const auto guarded = [&](size_t index) noexcept {
      try {
        task(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    };
    Distribute(count, Task::Of(guarded));
    if (failure) std::rethrow_exception(failure);
  }

 private:
  /// Gets a task that never throws.
  virtual void Distribute(size_t count, Task task) = 0;
};

}  // namespace opweave::runtime
