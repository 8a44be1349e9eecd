#include "opweave/call/library_call.h"

#include <exception>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

struct HostState {
  /// Keeps the first exception until the library has returned.
  template <class Action>
  static int32_t Guard(void* context, const Action& action) noexcept {
    auto& state = *static_cast<HostState*>(context);
    try {
      action(state);
      return 0;
    } catch (...) {
      if (!state.failure) state.failure = std::current_exception();
      return 1;
    }
  }

  Executor* executor;
  OutputSource& outputs;
  std::exception_ptr failure = nullptr;
};

int32_t GetOutput(void* context, size_t index, int32_t element_type, const int64_t* dims, size_t rank,
                  TensorView* output) {
  return HostState::Guard(context, [&](HostState& state) {
    *output = state.outputs.Output(index, element_type, {dims, rank});
  });
}

void RunTasks(void* context, size_t count, Task task) {
  HostState::Guard(context, [&](HostState& state) { state.executor->Run(count, task); });
}

void Report(void* context, const char* message) {
  HostState::Guard(context, [message](HostState& /*state*/) { Fail(message); });
}

}  // namespace

void CallLibrary(const LibraryLink& link, LibraryCall call, Executor* executor, OutputSource& outputs) {
  HostState state{executor, outputs};
  call.threads = executor != nullptr ? executor->concurrency() : 1;
  call.host = {&state, GetOutput, RunTasks, Report};
  const int32_t status = link.table->run(link.row, &call);
  if (state.failure) std::rethrow_exception(state.failure);
  if (status != 0) Fail("the operator's library failed with status ", status);
}

}  // namespace opweave::runtime
