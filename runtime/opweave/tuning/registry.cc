#include "opweave/tuning/registry.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"

namespace opweave::runtime {
namespace {

struct Counters {
  std::atomic<uint64_t> snapshots{0};
  std::atomic<uint64_t> lookups{0};
  std::atomic<uint64_t> resolutions{0};
};

/// All that is known about one key. Generations share the entries that did not change.
struct Entry {
  std::shared_ptr<const KernelTuningSchema> schema;
  KernelCalibrationFunction calibrate;
  std::vector<ProcessorKernelTuningProfile> processor_profiles = {};
  std::vector<std::pair<CpuExecutionDescriptor, KernelTuningParameters>> calibrated = {};
  std::optional<KernelTuningParameters> override_values = {};

  const KernelTuningParameters* Published(const CpuExecutionDescriptor& execution) const {
    if (override_values) return &*override_values;
    for (const auto& [measured_on, parameters] : calibrated) {
      if (measured_on == execution) return &parameters;
    }
    return nullptr;
  }

  void DropCalibrated(const CpuExecutionDescriptor& execution) {
    std::erase_if(calibrated, [&](const auto& item) { return item.first == execution; });
  }
};

using Entries = std::unordered_map<KernelTuningKey, std::shared_ptr<const Entry>, KernelTuningKeyHash>;

const Entry* FindEntry(const Entries& entries, const KernelTuningKey& key) {
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : found->second.get();
}

/// Replaces a key's entry with a copy that may be changed.
Entry& Edit(Entries& entries, const KernelTuningKey& key) {
  const auto found = entries.find(key);
  if (found == entries.end()) Fail(TuningKeyText(key), " has no tuning schema");
  const auto copy = std::make_shared<Entry>(*found->second);
  found->second = copy;
  return *copy;
}

std::pair<platform::CpuSelector::Specificity, int> Rank(const ProcessorKernelTuningProfile& profile) {
  return {profile.processors.specificity(), profile.priority};
}

void RequireDistinctKeys(std::span<const KernelTuningParameters> profiles,
                         std::span<const KernelTuningKey> reset_keys) {
  std::unordered_set<KernelTuningKey, KernelTuningKeyHash> seen;
  const auto add = [&seen](const KernelTuningKey& key) {
    if (!seen.insert(key).second) Fail(TuningKeyText(key), " appears twice in one publication");
  };
  for (const KernelTuningParameters& profile : profiles) add(profile.key);
  std::for_each(reset_keys.begin(), reset_keys.end(), add);
}

void SetCalibrated(Entries& entries, std::span<const KernelTuningParameters> profiles,
                   const CpuExecutionDescriptor& execution, std::span<const KernelTuningKey> reset_keys) {
  if (execution.effective_threads == 0) Fail("an execution descriptor needs at least one thread");
  RequireDistinctKeys(profiles, reset_keys);
  for (const KernelTuningKey& key : reset_keys) Edit(entries, key).DropCalibrated(execution);
  for (const KernelTuningParameters& profile : profiles) {
    Entry& entry = Edit(entries, profile.key);
    entry.DropCalibrated(execution);
    entry.calibrated.emplace_back(execution, profile);
  }
}

}  // namespace

struct KernelTuningRegistrySnapshot::State {
  uint64_t generation = 0;
  Entries entries;
  std::shared_ptr<Counters> counters;
};

uint64_t KernelTuningRegistrySnapshot::generation() const noexcept { return state_->generation; }

const KernelTuningParameters* KernelTuningRegistrySnapshot::Find(const KernelTuningKey& key) const noexcept {
  ++state_->counters->lookups;
  const Entry* entry = FindEntry(state_->entries, key);
  if (entry == nullptr) return nullptr;
  return entry->override_values ? &*entry->override_values : &entry->schema->portable_defaults();
}

bool KernelTuningRegistrySnapshot::HasPublishedProfile(
    const KernelTuningKey& key, const CpuExecutionDescriptor& execution) const noexcept {
  ++state_->counters->lookups;
  const Entry* entry = FindEntry(state_->entries, key);
  return entry != nullptr && entry->Published(execution) != nullptr;
}

const KernelTuningParameters* KernelTuningRegistrySnapshot::Resolve(
    const KernelTuningKey& key, const CpuExecutionDescriptor& execution) const noexcept {
  ++state_->counters->resolutions;
  const Entry* entry = FindEntry(state_->entries, key);
  if (entry == nullptr) return nullptr;
  if (const KernelTuningParameters* published = entry->Published(execution)) return published;
  const ProcessorKernelTuningProfile* best = nullptr;
  for (const ProcessorKernelTuningProfile& profile : entry->processor_profiles) {
    if (profile.processors.Matches(execution.processor) && (best == nullptr || Rank(profile) > Rank(*best))) {
      best = &profile;
    }
  }
  return best != nullptr ? &best->parameters : &entry->schema->portable_defaults();
}

struct KernelTuningRegistry::Impl {
  using State = KernelTuningRegistrySnapshot::State;

  std::shared_ptr<const State> Current() const {
    const std::lock_guard lock(pointer_mutex);
    return current;
  }

  /// Runs with no lock held, so that a validation hook may use the registry.
  void Validate(const KernelTuningParameters& parameters) const {
    const auto state = Current();
    const Entry* entry = FindEntry(state->entries, parameters.key);
    if (entry == nullptr) Fail(TuningKeyText(parameters.key), " has no tuning schema");
    entry->schema->Validate(parameters);
  }

  /// Applies `change` to a copy of the entries, which becomes the next generation unless it throws.
  template <class Change>
  uint64_t Commit(const Change& change) {
    const std::lock_guard writing(writer_mutex);
    auto next = std::make_shared<State>(*Current());
    change(next->entries);
    const uint64_t generation = ++next->generation;
    std::shared_ptr<const State> swapped = std::move(next);
    const std::lock_guard lock(pointer_mutex);
    current.swap(swapped);
    return generation;
  }

  const std::shared_ptr<Counters> counters = std::make_shared<Counters>();
  ForkSafeMutex writer_mutex;
  // Not std::atomic<std::shared_ptr>, in which ThreadSanitizer reports a race with libstdc++ 12.
  mutable ForkSafeMutex pointer_mutex;
  std::shared_ptr<const State> current = std::make_shared<State>(State{0, {}, counters});
};

KernelTuningRegistry::KernelTuningRegistry() : impl_(std::make_unique<Impl>()) {}
KernelTuningRegistry::~KernelTuningRegistry() = default;

void KernelTuningRegistry::RegisterSchema(KernelTuningSchema schema) {
  RegisterKernels({{std::move(schema), {}}});
}

void KernelTuningRegistry::RegisterKernels(std::vector<TunableKernel> kernels, bool replaces) {
  impl_->Commit([&](Entries& entries) {
    for (TunableKernel& kernel : kernels) {
      const auto schema = std::make_shared<const KernelTuningSchema>(std::move(kernel.schema));
      if (replaces) entries.erase(schema->key());
      if (!entries.emplace(schema->key(), std::make_shared<Entry>(Entry{schema, std::move(kernel.calibrate)}))
               .second) {
        Fail(TuningKeyText(schema->key()), " already has a tuning schema");
      }
    }
  });
}

void KernelTuningRegistry::RegisterProfile(const KernelTuningKey& key, platform::CpuSelector processors,
                                           KernelTuningParameters parameters, int priority) {
  if (key != parameters.key) {
    Fail(TuningKeyText(key), ": the values are for another key, ", TuningKeyText(parameters.key));
  }
  const ProcessorKernelTuningProfile profile{std::move(parameters), std::move(processors), priority};
  RegisterProfiles({&profile, 1});
}

void KernelTuningRegistry::RegisterProfiles(std::span<const ProcessorKernelTuningProfile> profiles) {
  for (const ProcessorKernelTuningProfile& profile : profiles) {
    profile.processors.Validate();
    impl_->Validate(profile.parameters);
  }
  impl_->Commit([&](Entries& entries) {
    for (const ProcessorKernelTuningProfile& profile : profiles) {
      Entry& entry = Edit(entries, profile.parameters.key);
      for (const ProcessorKernelTuningProfile& other : entry.processor_profiles) {
        if (Rank(other) == Rank(profile) && other.processors.Intersects(profile.processors)) {
          Fail(TuningKeyText(profile.parameters.key),
               ": ambiguous profiles: a processor could match two of the same specificity and priority");
        }
      }
      entry.processor_profiles.push_back(profile);
    }
  });
}

void KernelTuningRegistry::RegisterCalibrationFunction(const KernelTuningKey& key,
                                                       KernelCalibrationFunction function) {
  if (!function) Fail(TuningKeyText(key), ": the calibration function is empty");
  impl_->Commit([&](Entries& entries) {
    Entry& entry = Edit(entries, key);
    if (entry.calibrate) Fail(TuningKeyText(key), " already has a calibration function");
    entry.calibrate = std::move(function);
  });
}

void KernelTuningRegistry::PublishProfiles(std::span<const KernelTuningParameters> profiles,
                                           std::span<const KernelTuningKey> reset_keys) {
  RequireDistinctKeys(profiles, reset_keys);
  for (const KernelTuningParameters& profile : profiles) impl_->Validate(profile);
  impl_->Commit([&](Entries& entries) {
    for (const KernelTuningKey& key : reset_keys) {
      Entry& entry = Edit(entries, key);
      entry.override_values.reset();
      entry.calibrated.clear();
    }
    for (const KernelTuningParameters& profile : profiles)
      Edit(entries, profile.key).override_values = profile;
  });
}

void KernelTuningRegistry::PublishCalibratedProfiles(std::span<const KernelTuningParameters> profiles,
                                                     const CpuExecutionDescriptor& execution,
                                                     std::span<const KernelTuningKey> reset_keys) {
  for (const KernelTuningParameters& profile : profiles) impl_->Validate(profile);
  impl_->Commit([&](Entries& entries) { SetCalibrated(entries, profiles, execution, reset_keys); });
}

uint64_t KernelTuningRegistry::PublishCalibrated(const std::vector<CalibratedProfiles>& batches) {
  for (const CalibratedProfiles& batch : batches) {
    for (const KernelTuningParameters& profile : batch.profiles) impl_->Validate(profile);
  }
  return impl_->Commit([&](Entries& entries) {
    for (const CalibratedProfiles& batch : batches)
      SetCalibrated(entries, batch.profiles, batch.execution, {});
  });
}

KernelTuningRegistrySnapshot KernelTuningRegistry::Snapshot() const noexcept {
  ++impl_->counters->snapshots;
  return KernelTuningRegistrySnapshot(impl_->Current());
}

KernelTuningRegistryAccessCounts KernelTuningRegistry::AccessCounts() const noexcept {
  const Counters& counters = *impl_->counters;
  return {counters.snapshots.load(), counters.lookups.load(), counters.resolutions.load()};
}

std::vector<KernelTuningKey> KernelTuningRegistry::RegisteredKeys() const {
  const auto state = impl_->Current();
  std::vector<KernelTuningKey> keys;
  keys.reserve(state->entries.size());
  for (const auto& [key, entry] : state->entries) keys.push_back(key);
  const auto fields = [](const KernelTuningKey& key) {
    return std::tie(key.library, key.kernel, key.implementation, key.element_type, key.device,
                    key.tuning_abi);
  };
  std::sort(keys.begin(), keys.end(), [&](const auto& a, const auto& b) { return fields(a) < fields(b); });
  return keys;
}

std::shared_ptr<const KernelTuningSchema> KernelTuningRegistry::FindSchema(const KernelTuningKey& key) const {
  const auto state = impl_->Current();
  const Entry* entry = FindEntry(state->entries, key);
  return entry != nullptr ? entry->schema : nullptr;
}

KernelCalibrationFunction KernelTuningRegistry::FindCalibrationFunction(const KernelTuningKey& key) const {
  const auto state = impl_->Current();
  const Entry* entry = FindEntry(state->entries, key);
  return entry != nullptr ? entry->calibrate : nullptr;
}

KernelTuningRegistry& GetKernelTuningRegistry() {
  // Never destroyed, because other threads may still build kernels while the process exits.
  static auto& registry = *new KernelTuningRegistry;
  return registry;
}

void RegisterKernelTuningSchema(KernelTuningSchema schema) {
  GetKernelTuningRegistry().RegisterSchema(std::move(schema));
}

void RegisterKernelTuningProfile(const KernelTuningKey& key, platform::CpuSelector processors,
                                 KernelTuningParameters parameters, int priority) {
  GetKernelTuningRegistry().RegisterProfile(key, std::move(processors), std::move(parameters), priority);
}

void RegisterKernelCalibrationFunction(const KernelTuningKey& key, KernelCalibrationFunction function) {
  GetKernelTuningRegistry().RegisterCalibrationFunction(key, std::move(function));
}

}  // namespace opweave::runtime
