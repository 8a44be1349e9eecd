#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "opweave/base/device_backend.h"
#include "opweave/tuning/registry.h"

namespace opweave::runtime {

struct KernelOptions {
  uint32_t threads = 0;                                   ///< 0 means every CPU that the process may use.
  std::shared_ptr<Executor> executor = nullptr;           ///< A host's threads, used instead of ours.
  std::optional<InstructionSet> instruction_set = {};     ///< By default the widest.
  std::shared_ptr<const DeviceBackend> device = nullptr;  ///< Runs kernels there instead of on the CPU.
};

/// What a kernel is built from: its threads, its instruction set and its tuning values. Cheap to copy.
class KernelContext {
 public:
  KernelContext() : KernelContext(KernelOptions{}) {}

  /// Throws for an instruction set that the processor lacks.
  explicit KernelContext(const KernelOptions& options);

  Executor& executor() const { return *executor_; }
  InstructionSet instruction_set() const { return instruction_set_; }
  const DeviceBackend* device() const { return device_.get(); }
  CpuExecutionDescriptor execution() const;

  /// The generation that this context is pinned to, or else the process's current one.
  KernelTuningRegistrySnapshot tuning() const;

  /// A copy whose kernels all take their values from `snapshot`.
  KernelContext PinnedTo(KernelTuningRegistrySnapshot snapshot) const;

 private:
  std::shared_ptr<Executor> executor_;
  std::shared_ptr<const DeviceBackend> device_;
  InstructionSet instruction_set_;
  std::optional<KernelTuningRegistrySnapshot> pinned_;
};

}  // namespace opweave::runtime
