#include "opweave/abi/imported_row.h"

#include <exception>

#include "opweave/base/error.h"
#include "opweave/base/routine_call.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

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
  uint32_t unwanted = 0;
  for (size_t output = 0; output < call.row().outputs.size(); ++output)
    unwanted |= call.Wants(output) ? 0 : 1U << output;
  call.row().link->Run({.inputs = call.inputs(),
                        .attributes = call.attributes(),
                        .executor = call.executor(),
                        .instruction_set = call.instruction_set(),
                        .device = backend != nullptr ? Device::kCuda : Device::kCpu,
                        .stream = backend != nullptr ? backend->stream() : DeviceStream{},
                        .tuning = call.tuning(),
                        .unwanted = unwanted},
                       outputs);
}

void InferInItsLibrary(const ops::Inputs& inputs, const AttributeValue* attributes,
                       ops::OutputFacts& outputs) {
  inputs.row().link->Infer(inputs.views(), attributes, outputs);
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

ImportedRow::ImportedRow(const format_1::OperatorRow& stored)
    : stored_(stored), tuning_(ImportTuning(*stored.tuning)) {
  conversion_.ConvertCommonParts(stored, row_);
  row_.transpose = {.permutation = stored.permutation, .when = stored.transposes_when};
  row_.tuning = &tuning_;
  row_.link = this;
  if (stored.rule == nullptr && stored.routine == nullptr) return;
  // A user's body may give another result each time, so none is folded or kept.
  routine_ = {.run = RunInItsLibrary, .is_random = true};
  row_.routine = &routine_;
}

ImportedRow::ImportedRow(const format_1::LibraryTable& table, const format_1::OperatorRow& stored)
    : ImportedRow(stored) {
  table_1_ = &table;
}

ImportedRow::ImportedRow(const format_2::LibraryTable& table, const format_2::OperatorRow& stored)
    : ImportedRow(stored) {
  table_2_ = &table;
  for (const VariantRow& variant : row_.variants)
    variants_.push_back({variant.main_type, variant.since, stored.types[variants_.size()]});
  attributes_.assign(row_.attributes.begin(), row_.attributes.end());
  for (size_t index = 0; index < attributes_.size(); ++index)
    attributes_[index].default_array = stored.default_arrays[index];
  for (const format_2::SampleRow& input : stored.sample)
    sample_.push_back({input.given, input.shape, input.values, input.holds_indices});
  row_.variants = {variants_.data(), variants_.size()};
  row_.attributes = {attributes_.data(), attributes_.size()};
  routine_.sample = {sample_.data(), sample_.size()};
  routine_.infer = (stored.traits & format_2::kInfers) != 0 ? InferInItsLibrary : nullptr;
  routine_.streams = (stored.traits & format_2::kStreams) != 0;
  routine_.is_row_formula = routine_.works_by_rows = routine_.takes_strides =
      (stored.traits & format_2::kRowFormula) != 0;
  routine_.is_random = !routine_.is_row_formula;
  if (stored.struct_size >= sizeof(format_2::OperatorRow)) routine_.twins = stored.twins;
  if (stored.gradient != nullptr) gradient_ = std::make_unique<ImportedRow>(table, *stored.gradient);
}

void ImportedRow::Run(const Call& call, OutputSource& outputs) const {
  HostState state{call.executor, outputs};
  const format_1::LibraryCall common = {
      .threads = call.executor != nullptr ? call.executor->concurrency() : 1,
      .inputs = call.inputs.data(),
      .input_count = call.inputs.size(),
      .attributes = call.attributes,
      .instruction_set = call.instruction_set,
      .device = call.device,
      .stream = call.stream,
      .host = {&state, GetOutput, RunTasks, Report}};
  format_2::LibraryCall extended = {common, RowConversion::CpuValues<format_1::CpuTuning>(call.tuning),
                                    call.unwanted};
  extended.struct_size = sizeof(extended);
  const int32_t status = table_1_ != nullptr
                             ? table_1_->run(&stored_, &common)
                             : table_2_->run(static_cast<const format_2::OperatorRow*>(&stored_), &extended);
  if (state.failure) std::rethrow_exception(state.failure);
  if (status != 0) Fail("the operator's library failed with status ", status);
}

void ImportedRow::Infer(std::span<const TensorView> inputs, const AttributeValue* attributes,
                        ops::OutputFacts& outputs) const {
  struct Answer {
    ops::OutputFacts& outputs;
    std::string message = {};
  } answer{outputs};
  size_t row_axes = kMaxRank;
  const format_2::InferCall call = {
      .inputs = inputs.data(),
      .input_count = inputs.size(),
      .attributes = attributes,
      .context = &answer,
      .describe_output =
          [](void* context, size_t index, int32_t element_type, const int64_t* dims, int64_t rank) {
            ops::OutputFacts& facts = static_cast<Answer*>(context)->outputs;
            rank >= 0 ? facts.Set(index, element_type, Dims(dims, rank))
                      : facts.SetRank(index, element_type, rank);
          },
      .report = [](void* context,
                   const char* message) noexcept { static_cast<Answer*>(context)->message = message; },
      .row_axes = &row_axes};
  if (table_2_->infer(static_cast<const format_2::OperatorRow*>(&stored_), &call) != 0) Fail(answer.message);
  outputs.SetRowAxes(row_axes);
}

}  // namespace opweave::runtime
