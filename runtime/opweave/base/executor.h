#pragma once

#include <cstddef>
#include <cstdint>

namespace opweave::runtime {

/// A reference to a callable that takes a task index. It owns nothing and never allocates.
struct Task {
  void (*call)(const void* context, size_t index);
  const void* context;

  void operator()(size_t index) const { call(context, index); }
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
    Run(count,
        {[](const void* context, size_t index) { (*static_cast<const Body*>(context))(index); }, &body});
  }
};

}  // namespace opweave::runtime
