#include "opweave/platform/available_memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "opweave/platform/control_groups.h"

namespace opweave::platform {

uint64_t AvailableMemory(const std::filesystem::path& root) {
  uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const auto& [folder, is_unified] : ControlGroupsFor("memory", root)) {
    // An unlimited group says "max", which does not read as a number.
    if (uint64_t limit = 0;
        std::ifstream(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes")) >> limit)
      bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace opweave::platform
