#include "opweave/platform/machine_load.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <future>
#include <vector>

#include "opweave/platform/available_cpus.h"
#include "opweave/platform/process_affinity.h"

namespace opweave::platform {
namespace {

/// Several of the scheduler's time slices.
constexpr std::chrono::milliseconds kProbeTime(30);

std::chrono::nanoseconds ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// The least share of the time that any of so many spinning threads is given a CPU for.
double LeastCpuShare(uint32_t threads) {
  const std::optional<cpu_set_t> allowed = ProcessAffinity();
  const auto end = std::chrono::steady_clock::now() + kProbeTime;
  const auto spin = [end] {
    const auto before = ThreadCpuTime();
    while (std::chrono::steady_clock::now() < end) {
    }
    return std::chrono::duration<double>(ThreadCpuTime() - before) / kProbeTime;
  };
  std::vector<std::future<double>> others(threads - 1);
  for (std::future<double>& other : others) {
    other = std::async(std::launch::async, [&] {
      if (allowed) sched_setaffinity(0, sizeof(*allowed), &*allowed);
      return spin();
    });
  }
  double least = spin();
  for (std::future<double>& other : others) least = std::min(least, other.get());
  return least;
}

}  // namespace

bool IsTooBusyFor(uint32_t threads) {
  // A thread that shares its CPU gets half. Even an idle machine has brief loads, hence three tries.
  constexpr double kEnough = 0.8;
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (LeastCpuShare(std::clamp(threads, 1U, AvailableCpus())) >= kEnough) return false;
  }
  return true;
}

}  // namespace opweave::platform
