// Keeps calibrated values in a file between runs. docs/tuning.md gives the format.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "opweave/tuning/registry.h"

namespace opweave::runtime {

/// $OPWEAVE_TUNING_CACHE if that is set, and otherwise opweave/tuning.json in the user's cache folder.
/// Nothing if the variable is "off" or the user has no home.
std::optional<std::filesystem::path> DefaultTuningCachePath();

struct TuningCacheLoadReport {
  size_t loaded = 0;
  size_t ignored = 0;                  ///< For another processor, or for a key that is not registered.
  std::optional<std::string> warning;  ///< Why the file could not be used. Nothing was loaded then.
};

/// Publishes, as one generation, the entries for this processor whose keys are registered; so register the
/// kernels first. A missing file is an empty cache, and a damaged one is reported and not thrown.
TuningCacheLoadReport LoadTuningCache(
    const std::optional<std::filesystem::path>& path = DefaultTuningCachePath(),
    KernelTuningRegistry& registry = GetKernelTuningRegistry());

/// Merges profiles into the file, under a lock, and replaces it atomically. A damaged file is first copied
/// to "<path>.damaged". Throws if the file cannot be written or comes from a newer release.
void SaveTuningCache(const std::filesystem::path& path, const CpuExecutionDescriptor& execution,
                     std::span<const KernelTuningParameters> profiles,
                     const KernelTuningRegistry& registry = GetKernelTuningRegistry());

/// Removes the entries of these keys for this execution in the same way, and returns how many there were.
size_t RemoveFromTuningCache(const std::filesystem::path& path, const CpuExecutionDescriptor& execution,
                             std::span<const KernelTuningKey> keys,
                             const KernelTuningRegistry& registry = GetKernelTuningRegistry());

}  // namespace opweave::runtime
