#include "onnxruntime/provider/group_kernel.h"

#include <malloc.h>

#include <utility>

#include "onnxruntime/provider/host_values.h"
#include "onnxruntime/provider/termination.h"
#include "onnxruntime/session_threads.h"
#include "opweave/platform/thread_pool.h"

namespace opweave::ort {

using namespace runtime;

namespace {

bool HasLargeWeights(const Graph& graph) {
  constexpr size_t kLargeBytes = size_t{8} << 20;
  size_t bytes = 0;
  for (const auto& [name, tensor] : graph.initializers) bytes += tensor.size_bytes();
  return bytes >= kLargeBytes;
}

/// The host has freed its own copy of the weights by now, but glibc would keep that memory.
void ReturnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

GroupKernel::GroupKernel(Api api, Model model, const KernelContext& context, bool rewrite)
    : OrtNodeComputeInfo{},
      api_(api),
      kernel_context_(context),
      has_large_weights_(HasLargeWeights(model.graph)),
      session_(std::move(model), context, {.rewrite = rewrite}) {
  ort_version_supported = kProviderApiVersion;
  CreateState = [](OrtNodeComputeInfo* info, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    if (static_cast<GroupKernel*>(info)->has_large_weights_) ReturnFreedMemory();
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* info, void*, OrtKernelContext* kernel_context) {
    const auto& self = *static_cast<const GroupKernel*>(info);
    return self.api_.StatusOf([&] { self.Run(kernel_context); });
  };
}

/// The host takes microseconds to start a job, so a run of many jobs keeps its threads from first to last.
void GroupKernel::Run(OrtKernelContext* context) const {
  if (!last_run_had_many_jobs_.load(std::memory_order_relaxed)) return RunSession(context, nullptr);
  const SessionThreads::Scope threads(api_, context);
  platform::ThreadPool::Borrowing(kernel_context_.executor(),
                                  [&](Executor& pool) { RunSession(context, &pool); });
}

void GroupKernel::RunSession(OrtKernelContext* context, Executor* pool) const {
  constexpr size_t kManyJobs = 8;
  const std::vector<ValueInfo>& inputs = session_.graph().inputs;
  RuntimeSession::ValueFeeds feeds;
  for (size_t index = 0; index < inputs.size(); ++index) {
    Value value = ReadValue(api_, api_.Get<const OrtValue*>(&OrtApi::KernelContext_GetInput, context, index));
    if (value.is_sequence() && value.sequence().size() == 0) value = Sequence({}, inputs[index].element_type);
    feeds.emplace(inputs[index].name, std::move(value));
  }
  const auto allocate = [this, context](size_t output, int32_t type, Dims shape) {
    return SharesLayout(type) ? MakeOutput(api_, context, output, type, shape) : Tensor();
  };
  const SessionThreads::Scope threads(api_, context, pool);
  const std::vector<Value> results =
      session_.RunOnValues(feeds, {}, {.stop = {.poll = TerminationFlag::Check}, .allocate = allocate});
  last_run_had_many_jobs_.store(threads.jobs() >= kManyJobs, std::memory_order_relaxed);
  for (size_t output = 0; output < results.size(); ++output) {
    const Tensor& result = results[output].tensor();
    if (!SharesLayout(result.element_type())) ConvertIntoOutput(api_, context, output, result);
  }
}

}  // namespace opweave::ort
