#include "opweave/platform/available_cpus.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace opweave::platform {
namespace {

namespace fs = std::filesystem;

/// An unlimited group says "max" or -1, neither of which reads as a positive number.
std::optional<uint32_t> QuotaOf(const fs::path& group, bool unified) {
  int64_t quota = 0;
  int64_t period = 0;
  if (unified) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<uint32_t>((quota + period - 1) / period);
}

}  // namespace

std::optional<uint32_t> ControlGroupCpuLimit(const fs::path& root) {
  std::optional<uint32_t> limit;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string name;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, name)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    for (fs::path group = fs::path(name).relative_path();; group = group.parent_path()) {
      if (const auto quota = QuotaOf(mount / group, unified))
        limit = std::min(*quota, limit.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return limit;
}

uint32_t AvailableCpus() {
  static const std::optional<uint32_t> kQuota = ControlGroupCpuLimit();
  cpu_set_t mask;
  const uint32_t allowed =
      sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : std::thread::hardware_concurrency();
  return std::max(1U, std::min(allowed, kQuota.value_or(allowed)));
}

}  // namespace opweave::platform
