#include "opweave/tuning/cache.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_set>

#include "opweave/platform/files.h"
#include "opweave/tuning/cache_format.h"

namespace opweave::runtime {
namespace {

namespace fs = std::filesystem;
using Sections = std::vector<CalibratedProfiles>;
using Profiles = std::vector<KernelTuningParameters>;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The part of a cache that this process can use. Throws if any of that part is invalid.
Sections UsableSections(const Sections& sections, const KernelTuningRegistry& registry) {
  Sections usable;
  for (const CalibratedProfiles& section : sections) {
    if (section.execution.processor != platform::GetCpuDescriptor()) continue;
    if (section.execution.effective_threads == 0) Fail("an execution has no threads");
    usable.push_back({section.execution, {}});
    std::unordered_set<KernelTuningKey, KernelTuningKeyHash> seen;
    for (const KernelTuningParameters& profile : section.profiles) {
      const auto schema = registry.FindSchema(profile.key);
      if (!schema) continue;
      schema->Validate(profile);
      if (!seen.insert(profile.key).second) Fail(TuningKeyText(profile.key), " appears twice");
      usable.back().profiles.push_back(profile);
    }
  }
  return usable;
}

size_t CountEntries(const Sections& sections) {
  size_t count = 0;
  for (const CalibratedProfiles& section : sections) count += section.profiles.size();
  return count;
}

/// What a writer starts from: all that can be kept of the file, once a damaged one has been copied aside.
Sections ReadForUpdate(const fs::path& path, const KernelTuningRegistry& registry) {
  if (!fs::exists(path)) return {};
  const std::string text = platform::ReadFile(path);
  Sections sections;
  try {
    sections = ParseTuningCache(text);
    UsableSections(sections, registry);
  } catch (const NewerTuningCacheError&) {
    throw;
  } catch (const Error&) {
    platform::ReplaceFile(fs::path(path) += ".damaged", text);
    std::erase_if(sections, [](const CalibratedProfiles& section) {
      return section.execution.processor == platform::GetCpuDescriptor();
    });
  }
  return sections;
}

/// Lets `change` edit the profiles of one execution, with other writers locked out.
template <class Change>
void Update(const fs::path& given, const CpuExecutionDescriptor& execution,
            const KernelTuningRegistry& registry, const Change& change) {
  if (execution.effective_threads == 0) Fail("an execution descriptor needs at least one thread");
  try {
    // Through any link, so that the link survives and all writers take the same lock.
    const fs::path path = fs::weakly_canonical(fs::absolute(given));
    fs::create_directories(path.parent_path());
    const platform::FileLock lock(fs::path(path) += ".lock");
    Sections sections = ReadForUpdate(path, registry);
    auto section = std::find_if(sections.begin(), sections.end(), [&](const CalibratedProfiles& other) {
      return other.execution == execution;
    });
    if (section == sections.end()) section = sections.insert(section, {execution, {}});
    change(section->profiles);
    platform::ReplaceFile(path, FormatTuningCache(sections));
  } catch (const std::exception& error) {
    Fail("cannot update the tuning cache ", given.string(), ": ", error.what());
  }
}

size_t Erase(Profiles& profiles, const KernelTuningKey& key) {
  return std::erase_if(profiles, [&](const KernelTuningParameters& profile) { return profile.key == key; });
}

}  // namespace

std::optional<fs::path> DefaultTuningCachePath() {
  std::string chosen = Environment("OPWEAVE_TUNING_CACHE");
  if (chosen == "off") return std::nullopt;
  if (!chosen.empty()) return chosen;
  const fs::path cache_home = Environment("XDG_CACHE_HOME");
  if (cache_home.is_absolute()) return cache_home / "opweave/tuning.json";
  const fs::path home = Environment("HOME");
  if (home.empty()) return std::nullopt;
  return home / ".cache/opweave/tuning.json";
}

TuningCacheLoadReport LoadTuningCache(const std::optional<fs::path>& path, KernelTuningRegistry& registry) {
  std::error_code unreachable;
  if (!path || !fs::exists(*path, unreachable)) return {};
  try {
    const Sections sections = ParseTuningCache(platform::ReadFile(*path));
    const Sections usable = UsableSections(sections, registry);
    const size_t loaded = CountEntries(usable);
    if (loaded > 0) registry.PublishCalibrated(usable);
    return {loaded, CountEntries(sections) - loaded, std::nullopt};
  } catch (const Error& error) {
    return {0, 0,
            Concat("the tuning cache ", path->string(), " is ignored, and defaults apply: ", error.what())};
  }
}

void SaveTuningCache(const fs::path& path, const CpuExecutionDescriptor& execution,
                     std::span<const KernelTuningParameters> profiles, const KernelTuningRegistry& registry) {
  for (const KernelTuningParameters& profile : profiles) {
    const auto schema = registry.FindSchema(profile.key);
    (schema ? *schema : KernelTuningSchema(profile)).Validate(profile);
  }
  Update(path, execution, registry, [&](Profiles& stored) {
    for (const KernelTuningParameters& profile : profiles) {
      Erase(stored, profile.key);
      stored.push_back(profile);
    }
  });
}

size_t RemoveFromTuningCache(const fs::path& path, const CpuExecutionDescriptor& execution,
                             std::span<const KernelTuningKey> keys, const KernelTuningRegistry& registry) {
  size_t removed = 0;
  Update(path, execution, registry, [&](Profiles& stored) {
    for (const KernelTuningKey& key : keys) removed += Erase(stored, key);
  });
  return removed;
}

}  // namespace opweave::runtime
