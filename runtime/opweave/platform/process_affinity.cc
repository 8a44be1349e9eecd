#include "opweave/platform/process_affinity.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "opweave/base/fork_safety.h"

namespace opweave::platform {
namespace {

bool OpenMpMayBind() {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
      [](const char* variable) { return std::getenv(variable) != nullptr; });
}

/// Wheels bring their own copies, under names such as libgomp-a34b3233.so.1.
std::vector<std::string> LoadedOpenMpRuntimes() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* found) {
        const std::string_view path = library->dlpi_name;
        const std::string_view name = path.substr(path.rfind('/') + 1);
        if (name.starts_with("libgomp") || name.starts_with("libomp") || name.starts_with("libiomp"))
          static_cast<std::vector<std::string>*>(found)->emplace_back(path);
        return 0;
      },
      &paths);
  return paths;
}

/// The sets of CPUs that a runtime binds its threads to.
std::vector<cpu_set_t> PlacesOf(const std::string& runtime) {
  void* library = dlopen(runtime.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return {};
  const auto count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  std::vector<cpu_set_t> places(count != nullptr && size_of != nullptr && list != nullptr ? count() : 0);
  for (int place = 0; place < std::ssize(places); ++place) {
    std::vector<int> cpus(size_of(place));
    list(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &places[place]);
  }
  dlclose(library);
  return places;
}

}  // namespace

std::optional<cpu_set_t> ProcessAffinity() {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof(own), &own) != 0) return std::nullopt;
  if (!OpenMpMayBind()) return own;
  const runtime::ForkDelay while_the_loader_is_locked;
  cpu_set_t all = own;
  for (const std::string& runtime : LoadedOpenMpRuntimes()) {
    const std::vector<cpu_set_t> places = PlacesOf(runtime);
    if (std::ranges::none_of(places, [&own](const cpu_set_t& place) { return CPU_EQUAL(&place, &own); }))
      continue;
    for (const cpu_set_t& place : places) CPU_OR(&all, &all, &place);
  }
  return all;
}

}  // namespace opweave::platform
