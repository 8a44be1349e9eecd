#pragma once

#include <cstdint>
#include <set>
#include <string>

struct cpuinfo_core;  // NOLINT(readability-identifier-naming): cpuinfo's own name.

namespace opweave::platform {

/// What stays the same about a processor from run to run. Text that is not known is empty, and a number 0.
struct CpuDescriptor {
  std::string architecture;  ///< "x86_64" or "aarch64".
  std::string vendor;        ///< In lower case: "intel", "amd", "arm" and so on.
  uint32_t family = 0;       ///< CPUID's family, or on Arm the MIDR's implementer.
  uint32_t model = 0;        ///< CPUID's model, or on Arm the MIDR's part number.
  std::string microarchitecture;
  std::string name;
  std::set<std::string> features;  ///< Those of "avx2", "avx512" and "neon" that it runs.
  uint64_t l1_data_bytes = 0;
  uint64_t l2_bytes = 0;
  uint64_t l3_bytes = 0;

  bool operator==(const CpuDescriptor&) const = default;
};

/// This machine's processor; its first core where cores differ.
const CpuDescriptor& GetCpuDescriptor();

/// The vendor, family, model and microarchitecture of a core. The numbers identify a processor that cpuinfo
/// has no name for.
CpuDescriptor DescribeCore(const cpuinfo_core& core);

}  // namespace opweave::platform
