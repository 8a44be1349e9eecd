#include "opweave/platform/available_cpus.h"

#include <algorithm>
#include <fstream>
#include <thread>

#include "opweave/base/fork_safety.h"
#include "opweave/platform/control_groups.h"
#include "opweave/platform/process_affinity.h"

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
  for (const auto& [folder, is_unified] : ControlGroupsFor("cpu", root)) {
    if (const auto quota = QuotaOf(folder, is_unified)) limit = std::min(*quota, limit.value_or(*quota));
  }
  return limit;
}

uint32_t AvailableCpus() {
  const runtime::ForkDelay delay;
  static const std::optional<uint32_t> kQuota = ControlGroupCpuLimit();
  const std::optional<cpu_set_t> mask = ProcessAffinity();
  const uint32_t allowed = mask ? CPU_COUNT(&*mask) : std::thread::hardware_concurrency();
  return std::max(1U, std::min(allowed, kQuota.value_or(allowed)));
}

}  // namespace opweave::platform
