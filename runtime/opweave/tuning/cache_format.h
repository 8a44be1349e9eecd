// The text of the tuning cache.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opweave/base/error.h"
#include "opweave/tuning/registry.h"

namespace opweave::runtime {

inline constexpr int kTuningCacheVersion = 1;

/// A cache that only a newer release can read, and that must not be overwritten.
class NewerTuningCacheError : public Error {
 public:
  using Error::Error;
};

/// Throws Error if the text is not a whole, well-formed cache.
std::vector<CalibratedProfiles> ParseTuningCache(std::string_view text);

std::string FormatTuningCache(const std::vector<CalibratedProfiles>& sections);

}  // namespace opweave::runtime
