// The library's side of its tables.
#include <deque>
#include <vector>

#include "opweave/abi/exported_row.h"
#include "opweave/base/error.h"
#include "opweave/library/contents.h"
#include "opweave/library/hosted.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::library {
namespace {

using namespace runtime;
using format_1::LibraryCall;

class CallingHost final : public BorrowedThreads, public OutputSource {
 public:
  explicit CallingHost(const LibraryCall& call) : host_(call.host), threads_(call.threads) {}

  uint32_t concurrency() const override { return threads_; }

  TensorView Output(size_t index, int32_t element_type, Dims shape) override {
    TensorView output{};
    if (host_.get_output(host_.context, index, element_type, shape.data(), shape.size(), &output) != 0)
      Fail("the host refused an output of shape ", ShapeText(shape));
    return output;
  }

 private:
  void Distribute(size_t count, Task task) override {
    if (threads_ > 1) return host_.run_tasks(host_.context, count, task);
    for (size_t index = 0; index < count; ++index) task(index);
  }

  format_1::LibraryHost host_;
  uint32_t threads_;
};

const OperatorRow& Original(const format_1::OperatorRow* row) {
  return static_cast<const ExportedRow*>(row)->original();
}

void RunCall(const OperatorRow& row, const LibraryCall& call, const CpuTuning& tuning, uint32_t unwanted) {
  CallingHost host(call);
  const BoundOperator::Views inputs(call.inputs, call.input_count);
  if (call.device == Device::kCpu) {
    const BoundOperator bound(row, call.instruction_set, &host, std::vector(row.variants.size(), tuning));
    return bound.RunInto(inputs, call.attributes, host, {.unwanted = unwanted});
  }
  if (BackendMaker() == nullptr) Fail("its library has no CUDA kernels; build that again with --cuda");
  BindWithDefaults(row, *BackendMaker()(call.stream))
      .RunInto(inputs, call.attributes, host, {.unwanted = unwanted});
}

int32_t RunWithTuning(const OperatorRow& row, const LibraryCall& call, const CpuTuning& tuning,
                      uint32_t unwanted) {
  return CatchAll([&] { RunCall(row, call, tuning, unwanted); },
                  [&call](const char* message) { return call.host.report(call.host.context, message), 1; });
}

int32_t RunRow1(const format_1::OperatorRow* row, const LibraryCall* call) {
  return RunWithTuning(Original(row), *call, Original(row).tuning->cpu.defaults, 0);
}

int32_t RunRow2(const format_2::OperatorRow* row, const format_2::LibraryCall* call) {
  const uint32_t unwanted = call->struct_size >= sizeof(format_2::LibraryCall) ? call->unwanted : 0;
  return RunWithTuning(Original(row), *call, RowConversion::CpuValues<CpuTuning>(call->tuning), unwanted);
}

void InferCall(const OperatorRow& row, const format_2::InferCall& call) {
  if (row.routine == nullptr || row.routine->infer == nullptr)
    Fail("the operator has no shape inference of its own");
  std::vector<ops::OutputFacts::Entry> entries(row.outputs.size());
  ops::OutputFacts facts(entries, entries.size());
  row.routine->infer(ops::Inputs(row, {call.inputs, call.input_count}), call.attributes, facts);
  *call.row_axes = facts.row_axes();
  for (size_t index = 0; index < entries.size(); ++index) {
    const auto& [element_type, has_shape, shape] = entries[index];
    call.describe_output(call.context, index, element_type, shape.dims,
                         has_shape ? static_cast<int64_t>(shape.rank) : -1);
  }
}

int32_t InferRow(const format_2::OperatorRow* row, const format_2::InferCall* call) {
  return CatchAll([&] { InferCall(Original(row), *call); },
                  [call](const char* message) { return call->report(call->context, message), 1; });
}

/// The rows that a format can hold. They are never destroyed, as a host may read them while the process ends.
template <class Row>
List<const Row*> ExportRows() {
  static auto& rows = *new std::deque<ExportedRow>;
  static auto& addresses = *new std::vector<const Row*>;
  for (size_t index = 0; index < Rows().size(); ++index) {
    ExportedRow& exported = rows.emplace_back(*Rows()[index]);
    if (index < Gradients().size() && Gradients()[index] != nullptr)
      exported.gradient = &rows.emplace_back(*Gradients()[index]);
    if (std::is_same_v<Row, format_2::OperatorRow> || exported.FitsFormat1()) addresses.push_back(&exported);
  }
  return {addresses.data(), addresses.size()};
}

InstructionSet WidestInstructionSet() { return platform::SupportedInstructionSets().back(); }

}  // namespace

extern "C" [[gnu::visibility("default")]] const format_1::LibraryTable opweave_operator_library = {
    .rows = ExportRows<format_1::OperatorRow>(), .run = RunRow1, .instruction_set = WidestInstructionSet};

extern "C" [[gnu::visibility("default")]] const format_2::LibraryTable opweave_operator_library_2 = {
    .rows = ExportRows<format_2::OperatorRow>(),
    .run = RunRow2,
    .instruction_set = WidestInstructionSet,
    .infer = InferRow,
    .specs = Specs()};

}  // namespace opweave::library
