#include "opweave/abi/imported_row.h"

#include <exception>

#include "opweave/base/error.h"
#include "opweave/base/routine_call.h"
#include "opweave/platform/instruction_set.h"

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

class RoutineOutputs final : public OutputSource {
 public:
  explicit RoutineOutputs(RoutineCall& call) : call_(call) {}

  TensorView Output(size_t index, int32_t element_type, Dims shape) override {
    return call_.Output(index, element_type, shape);
  }

 private:
  RoutineCall& call_;
};

void RunInItsLibrary(RoutineCall& call) {
  RoutineOutputs outputs(call);
  const DeviceBackend* backend = call.backend();
  call.row().link->Run({.inputs = call.inputs(),
                        .attributes = call.attributes(),
                        .executor = call.executor(),
                        .instruction_set = platform::DefaultInstructionSet(),
                        .device = backend != nullptr ? Device::kCuda : Device::kCpu,
                        .stream = backend != nullptr ? backend->stream() : DeviceStream{}},
                       outputs);
}

TuningRow ImportTuning(const format_1::TuningRow& tuning) {
  constexpr auto kCpu = RowConversion::CpuValues<CpuTuning, format_1::CpuTuning>;
  constexpr auto kCuda = RowConversion::CudaValues<CudaTuning, format_1::CudaTuning>;
  return {.profile = tuning.profile,
          .abi = tuning.abi,
          .cpu = {kCpu(tuning.cpu[0]), kCpu(tuning.cpu[1]), kCpu(tuning.cpu[2])},
          .cuda = {kCuda(tuning.cuda[0]), kCuda(tuning.cuda[1]), kCuda(tuning.cuda[2])}};
}

}  // namespace

ImportedRow::ImportedRow(const format_1::LibraryTable& table, const format_1::OperatorRow& stored)
    : table_(table), stored_(stored), tuning_(ImportTuning(*stored.tuning)) {
  conversion_.ConvertCommonParts(stored, row_);
  row_.transpose = {.permutation = stored.permutation, .when = stored.transposes_when};
  row_.tuning = &tuning_;
  row_.link = this;
  if (stored.rule == nullptr && stored.routine == nullptr) return;
  // A user's body may give another result each time, so none is folded or kept.
  static constexpr RoutineRow kInItsLibrary = {.run = RunInItsLibrary, .is_random = true};
  row_.routine = &kInItsLibrary;
}

void ImportedRow::Run(const Call& call, OutputSource& outputs) const {
  HostState state{call.executor, outputs};
  const format_1::LibraryCall stored_call = {
      .threads = call.executor != nullptr ? call.executor->concurrency() : 1,
      .inputs = call.inputs.data(),
      .input_count = call.inputs.size(),
      .attributes = call.attributes,
      .instruction_set = call.instruction_set,
      .device = call.device,
      .stream = call.stream,
      .host = {&state, GetOutput, RunTasks, Report}};
  const int32_t status = table_.run(&stored_, &stored_call);
  if (state.failure) std::rethrow_exception(state.failure);
  if (status != 0) Fail("the operator's library failed with status ", status);
}

}  // namespace opweave::runtime
