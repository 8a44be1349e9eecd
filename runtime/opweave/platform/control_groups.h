#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opweave::platform {

struct ControlGroup {
  std::filesystem::path folder;
  bool is_unified;  ///< Of version 2.
};

/// The groups whose settings for a controller, such as "cpu", bind this process: its own and those above.
/// `root` is where /proc and /sys are found.
std::vector<ControlGroup> ControlGroupsFor(const std::string& controller, const std::filesystem::path& root);

}  // namespace opweave::platform
