#pragma once

#include <cstdint>
#include <filesystem>

namespace opweave::platform {

/// The machine's memory in bytes, capped by the limits of this process's control groups (version 1 or 2).
/// `root` is where /proc and /sys are found.
uint64_t AvailableMemory(const std::filesystem::path& root = "/");

}  // namespace opweave::platform
