#include "opweave/dispatch/kernel_context.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/platform/instruction_set.h"
#include "opweave/platform/thread_pool.h"

namespace opweave::runtime {

KernelContext::KernelContext(const KernelOptions& options)
    : executor_(options.executor ? options.executor : platform::SharedThreadPool(options.threads)),
      device_(options.device),
      instruction_set_(options.instruction_set ? *options.instruction_set
                                               : platform::DefaultInstructionSet()) {
  const auto supported = platform::SupportedInstructionSets();
  if (std::find(supported.begin(), supported.end(), instruction_set_) == supported.end()) {
    Fail("this processor cannot run ", platform::InstructionSetName(instruction_set_));
  }
}

CpuExecutionDescriptor KernelContext::execution() const {
  return {platform::GetCpuDescriptor(), executor_->concurrency()};
}

KernelTuningRegistrySnapshot KernelContext::tuning() const {
  return pinned_ ? *pinned_ : GetKernelTuningRegistry().Snapshot();
}

KernelContext KernelContext::PinnedTo(KernelTuningRegistrySnapshot snapshot) const {
  KernelContext copy = *this;
  copy.pinned_ = std::move(snapshot);
  return copy;
}

}  // namespace opweave::runtime
