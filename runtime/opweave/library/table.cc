// The library's side of its table.
#include <deque>
#include <vector>

#include "opweave/abi/exported_row.h"
#include "opweave/base/error.h"
#include "opweave/library/contents.h"
#include "opweave/library/hosted.h"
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

void RunCall(const OperatorRow& row, const LibraryCall& call) {
  CallingHost host(call);
  const BoundOperator::Views inputs(call.inputs, call.input_count);
  if (call.device == Device::kCpu)
    return BindWithDefaults(row, call.instruction_set, host).RunInto(inputs, call.attributes, host);
  if (BackendMaker() == nullptr) Fail("its library has no CUDA kernels; build that again with --cuda");
  BindWithDefaults(row, *BackendMaker()(call.stream)).RunInto(inputs, call.attributes, host);
}

int32_t RunRow(const format_1::OperatorRow* row, const LibraryCall* call) {
  return CatchAll([&] { RunCall(static_cast<const ExportedRow*>(row)->original(), *call); },
                  [call](const char* message) {
                    call->host.report(call->host.context, message);
                    return 1;
                  });
}

/// The rows are never destroyed, as a host may read them while the process ends.
List<const format_1::OperatorRow*> ExportRows() {
  static auto& rows = *new std::deque<ExportedRow>;
  static auto& addresses = *new std::vector<const format_1::OperatorRow*>;
  for (const OperatorRow* row : Rows()) addresses.push_back(&rows.emplace_back(*row));
  return {addresses.data(), addresses.size()};
}

InstructionSet WidestInstructionSet() { return platform::SupportedInstructionSets().back(); }

}  // namespace

extern "C" [[gnu::visibility("default")]] const format_1::LibraryTable opweave_operator_library = {
    .rows = ExportRows(), .run = RunRow, .instruction_set = WidestInstructionSet};

}  // namespace opweave::library
