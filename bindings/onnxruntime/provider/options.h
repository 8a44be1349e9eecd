#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "onnxruntime/api.h"

namespace opweave::ort {

/// docs/provider.md describes them.
struct ProviderOptions {
  bool rewrite = true;
  uint32_t threads = 0;  ///< How many the session is expected to have; 0 means every CPU.
  std::vector<std::filesystem::path> libraries;
  std::set<std::string> exclude;  ///< Operators that are left to other providers.
};

/// Throws for an unknown option or a bad value.
ProviderOptions ReadOptions(Api api, const OrtSessionOptions* session_options);

}  // namespace opweave::ort
