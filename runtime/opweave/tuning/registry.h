#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "opweave/platform/cpu_selector.h"
#include "opweave/tuning/calibration.h"
#include "opweave/tuning/schema.h"

namespace opweave::runtime {

struct ProcessorKernelTuningProfile {
  KernelTuningParameters parameters;
  platform::CpuSelector processors;
  int priority = 0;
};

/// Values that were measured on one execution descriptor.
struct CalibratedProfiles {
  CpuExecutionDescriptor execution;
  std::vector<KernelTuningParameters> profiles;
};

/// A schema and, if it has one, its calibration callback.
struct TunableKernel {
  KernelTuningSchema schema;
  KernelCalibrationFunction calibrate;
};

struct KernelTuningRegistryAccessCounts {
  uint64_t snapshots = 0;
  uint64_t lookups = 0;  ///< Calls of Find and HasPublishedProfile.
  uint64_t resolutions = 0;

  bool operator==(const KernelTuningRegistryAccessCounts&) const = default;
};

/// One generation of a registry. It never changes, and may outlive the registry; the pointers that it
/// returns live as long as it does.
class KernelTuningRegistrySnapshot {
 public:
  uint64_t generation() const noexcept;

  /// The override or else the portable defaults; null for a key that is not registered.
  const KernelTuningParameters* Find(const KernelTuningKey& key) const noexcept;

  /// Whether the key has an override, or values calibrated or cached for this execution.
  bool HasPublishedProfile(const KernelTuningKey& key,
                           const CpuExecutionDescriptor& execution) const noexcept;

  /// The first that exists of: the override, values calibrated for this execution, the best processor
  /// profile, the portable defaults. Null for a key that is not registered.
  const KernelTuningParameters* Resolve(const KernelTuningKey& key,
                                        const CpuExecutionDescriptor& execution) const noexcept;

 private:
  friend class KernelTuningRegistry;
  struct State;

  explicit KernelTuningRegistrySnapshot(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Holds schemas and profiles. Each change becomes a new generation, whole, or throws
/// std::invalid_argument and changes nothing. Safe to use from any thread.
class KernelTuningRegistry {
 public:
  KernelTuningRegistry();
  ~KernelTuningRegistry();
  KernelTuningRegistry(const KernelTuningRegistry&) = delete;
  KernelTuningRegistry& operator=(const KernelTuningRegistry&) = delete;

  /// Refuses a key that is registered already.
  void RegisterSchema(KernelTuningSchema schema);

  /// Registers many schemas and their callbacks in one generation. With `replaces`, one whose key is
  /// registered already replaces that entry, and its profiles and published values are dropped.
  void RegisterKernels(std::vector<TunableKernel> kernels, bool replaces = false);

  /// The most specific selector wins, and priority decides among equals. Refuses a profile that could tie
  /// with another on some processor.
  void RegisterProfile(const KernelTuningKey& key, platform::CpuSelector processors,
                       KernelTuningParameters parameters, int priority = 0);
  void RegisterProfiles(std::span<const ProcessorKernelTuningProfile> profiles);

  /// Refuses a key with no schema, an empty function and a second function.
  void RegisterCalibrationFunction(const KernelTuningKey& key, KernelCalibrationFunction function);

  /// Sets overrides for every execution. A reset key loses its override and all its calibrated values.
  void PublishProfiles(std::span<const KernelTuningParameters> profiles,
                       std::span<const KernelTuningKey> reset_keys = {});

  /// Sets values for one execution, and drops those of the reset keys for it alone.
  void PublishCalibratedProfiles(std::span<const KernelTuningParameters> profiles,
                                 const CpuExecutionDescriptor& execution,
                                 std::span<const KernelTuningKey> reset_keys = {});

  /// Sets values for several executions at once, and returns the new generation.
  uint64_t PublishCalibrated(const std::vector<CalibratedProfiles>& batches);

  KernelTuningRegistrySnapshot Snapshot() const noexcept;

  /// Kernels take their values when they are built, so running them adds nothing here.
  KernelTuningRegistryAccessCounts AccessCounts() const noexcept;

  /// Sorted.
  std::vector<KernelTuningKey> RegisteredKeys() const;
  std::shared_ptr<const KernelTuningSchema> FindSchema(const KernelTuningKey& key) const;
  KernelCalibrationFunction FindCalibrationFunction(const KernelTuningKey& key) const;

 private:
  struct Impl;

  std::unique_ptr<Impl> impl_;
};

/// The process's registry, which the three functions below change.
KernelTuningRegistry& GetKernelTuningRegistry();

void RegisterKernelTuningSchema(KernelTuningSchema schema);
void RegisterKernelTuningProfile(const KernelTuningKey& key, platform::CpuSelector processors,
                                 KernelTuningParameters parameters, int priority = 0);
void RegisterKernelCalibrationFunction(const KernelTuningKey& key, KernelCalibrationFunction function);

}  // namespace opweave::runtime
