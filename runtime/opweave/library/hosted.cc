#include "opweave/library/hosted.h"

#include <atomic>
#include <vector>

namespace opweave::library {

using namespace runtime;

void BorrowedThreads::Run(size_t count, Task task) {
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

BoundOperator BindWithDefaults(const OperatorRow& row, InstructionSet instruction_set, Executor& executor) {
  return {row, instruction_set, &executor, std::vector(row.variants.size(), row.tuning->cpu.defaults)};
}

BoundOperator BindWithDefaults(const OperatorRow& row, const DeviceBackend& backend) {
  return {row, backend, std::vector(row.variants.size(), row.tuning->cuda.defaults)};
}

}  // namespace opweave::library
