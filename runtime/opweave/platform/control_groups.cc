#include "opweave/platform/control_groups.h"

#include <fstream>

namespace opweave::platform {

std::vector<ControlGroup> ControlGroupsFor(const std::string& controller, const std::filesystem::path& root) {
  std::vector<ControlGroup> found;
  std::ifstream groups(root / "proc/self/cgroup");
  const std::string listed = "," + controller + ",";
  std::string hierarchy;
  std::string controllers;
  std::string name;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, name)) {
    const bool is_unified = controllers.empty();
    if (!is_unified && ("," + controllers + ",").find(listed) == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (is_unified ? "" : controller);
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      found.push_back({mount / group, is_unified});
      if (group.empty()) break;
    }
  }
  return found;
}

}  // namespace opweave::platform
