#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace opweave::platform {

/// The CPUs that this process may use: its ProcessAffinity, capped by its control group's quota.
uint32_t AvailableCpus();

/// The tightest CPU quota on this process's control groups (version 1 or 2), rounded up to whole CPUs.
/// `root` is where /proc and /sys are found.
std::optional<uint32_t> ControlGroupCpuLimit(const std::filesystem::path& root = "/");

}  // namespace opweave::platform
