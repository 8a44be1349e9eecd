#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>
#include <set>

#include "native/bindings.h"
#include "native/gil.h"
#include "opweave/core.h"

namespace opweave::python {
namespace {

using namespace runtime;
using Path = std::filesystem::path;
/// Each kernel with one of its element types.
using Variants = std::set<std::pair<std::string, std::string>>;

/// Keys of the instruction set in use, since no other runs in this process.
KernelCalibrationSelection Select(const Variants& variants) {
  return {.implementations = {std::string(platform::InstructionSetName(platform::DefaultInstructionSet()))},
          .also = [&variants](const KernelTuningKey& key) {
            return variants.contains({key.kernel, ElementTypeName(key.element_type)});
          }};
}

std::vector<KernelTuningKey> SelectKeys(const Variants& variants) {
  const KernelCalibrationSelection selection = Select(variants);
  std::vector<KernelTuningKey> keys = GetKernelTuningRegistry().RegisteredKeys();
  std::erase_if(keys, [&](const KernelTuningKey& key) { return !selection.Matches(key); });
  return keys;
}

std::map<std::string, TuningValue> Sorted(const KernelTuningParameters& parameters) {
  return {parameters.values.begin(), parameters.values.end()};
}

/// Each key as (kernel, element type, defaults, values in effect, whether those were tuned).
nb::list DescribeTuning(const Variants& variants, uint32_t threads) {
  const KernelTuningRegistry& registry = GetKernelTuningRegistry();
  const KernelTuningRegistrySnapshot snapshot = registry.Snapshot();
  const CpuExecutionDescriptor execution = CurrentExecution(threads);
  nb::list rows;
  for (const KernelTuningKey& key : SelectKeys(variants)) {
    rows.append(nb::make_tuple(
        key.kernel, ElementTypeName(key.element_type), Sorted(registry.FindSchema(key)->portable_defaults()),
        Sorted(*snapshot.Resolve(key, execution)), snapshot.HasPublishedProfile(key, execution)));
  }
  return rows;
}

/// Returns each measured key as (kernel, element type, [(parameter, bytes, speedup)], whether the machine was
/// too busy to tell).
nb::list Calibrate(const Variants& variants, uint32_t threads, bool only_missing,
                   const std::optional<Path>& cache, const nb::callable& on_progress) {
  KernelCalibrationSelection selection = Select(variants);
  selection.only_missing = only_missing;
  CalibrationOptions options{.execution = CurrentExecution(threads)};
  options.on_progress = [&on_progress](const KernelTuningKey& key, size_t done, size_t total) {
    const GilAcquired acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    on_progress(key.kernel, ElementTypeName(key.element_type), done, total);
  };
  CalibrationBatchReport report;
  {
    const GilReleased released;
    // An empty update finds out now, and not after the measurements, whether the cache can be written.
    if (cache) SaveTuningCache(*cache, *options.execution, {});
    report = CalibrateRegisteredKernels(selection, options);
    if (cache) SaveTuningCache(*cache, report.execution, report.calibrated);
  }
  RebuildOperators();
  nb::list calibrated;
  for (const KernelCalibrationResourceUsage& measured : report.resources) {
    nb::list gains;
    for (const auto& [key, gain] : report.gains) {
      if (key == measured.key) gains.append(nb::make_tuple(gain.parameter, gain.problem_size, gain.speedup));
    }
    calibrated.append(nb::make_tuple(measured.key.kernel, ElementTypeName(measured.key.element_type), gains,
                                     std::ranges::count(report.inconclusive, measured.key) > 0));
  }
  return calibrated;
}

size_t Reset(const Variants& variants, uint32_t threads, const std::optional<Path>& cache) {
  const std::vector<KernelTuningKey> keys = SelectKeys(variants);
  const CpuExecutionDescriptor execution = CurrentExecution(threads);
  const size_t removed =
      cache && std::filesystem::exists(*cache) ? RemoveFromTuningCache(*cache, execution, keys) : 0;
  GetKernelTuningRegistry().PublishCalibratedProfiles({}, execution, keys);
  RebuildOperators();
  return removed;
}

}  // namespace

void BindTuning(nb::module_& module) {
  using nb::arg;
  module.def("processor_name", [] { return TextFrom(platform::GetCpuDescriptor().name); });
  module.def("tuning_cache_path", DefaultTuningCachePath);
  module.def("load_tuning_cache", [](const Path& path) {
    const TuningCacheLoadReport report = LoadTuningCache(path);
    RebuildOperators();
    return nb::make_tuple(report.loaded, report.warning ? TextFrom(*report.warning) : nb::none());
  });
  module.def("describe_tuning", DescribeTuning);
  module.def("calibrate", Calibrate, arg(), arg(), arg(), arg().none(), arg());
  module.def("reset_tuning", Reset, arg(), arg(), arg().none());
}

}  // namespace opweave::python
