// A made-up kernel and processor for the tuning tests.
#pragma once

#include <filesystem>
#include <string>

#include "opweave/core.h"
#include "support/assertions.h"

namespace opweave::testing {

using namespace runtime;

inline KernelTuningKey Key(const std::string& kernel = "Blend") {
  return {"test", kernel, "plain", kFloat32, Device::kCpu, 1};
}

inline KernelTuningParameters Values(int64_t grain, const KernelTuningKey& key = Key()) {
  return {key, {{"grain", grain}}};
}

/// The default grain is 100, and a negative one is invalid.
inline KernelTuningSchema Schema(const KernelTuningKey& key = Key()) {
  return KernelTuningSchema(Values(100, key), [](const KernelTuningParameters& parameters) {
    if (parameters.Get<int64_t>("grain") < 0) throw std::invalid_argument("grain is negative");
  });
}

inline CpuExecutionDescriptor Zen(uint32_t threads = 4) {
  return {{"x86_64", "amd", 25, 33, "zen3", "Made-up", {"avx2"}, 32768, 524288, 33554432}, threads};
}

inline int64_t Grain(const KernelTuningRegistry& registry, const CpuExecutionDescriptor& execution = Zen(),
                     const KernelTuningKey& key = Key()) {
  return registry.Snapshot().Resolve(key, execution)->Get<int64_t>("grain");
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = ::testing::TempDir() + "opweave test XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace opweave::testing
