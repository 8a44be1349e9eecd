#include "opweave/platform/cpu_descriptor.h"

#include <cpuinfo.h>

#include <map>

#include "opweave/base/fork_safety.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::platform {
namespace {

template <class Code>
std::string NameOf(Code code, const std::map<Code, const char*>& names) {
  const auto found = names.find(code);
  return found == names.end() ? "" : found->second;
}

std::string VendorName(cpuinfo_vendor vendor) {
  return NameOf(vendor, {{cpuinfo_vendor_intel, "intel"},
                         {cpuinfo_vendor_amd, "amd"},
                         {cpuinfo_vendor_hygon, "hygon"},
                         {cpuinfo_vendor_arm, "arm"},
                         {cpuinfo_vendor_apple, "apple"},
                         {cpuinfo_vendor_qualcomm, "qualcomm"},
                         {cpuinfo_vendor_nvidia, "nvidia"},
                         {cpuinfo_vendor_huawei, "huawei"},
                         {cpuinfo_vendor_cavium, "cavium"}});
}

// cpuinfo exports no function that names these.
std::string MicroarchitectureName(cpuinfo_uarch uarch) {
  return NameOf(uarch, {{cpuinfo_uarch_haswell, "haswell"},
                        {cpuinfo_uarch_broadwell, "broadwell"},
                        {cpuinfo_uarch_sky_lake, "skylake"},
                        {cpuinfo_uarch_sunny_cove, "sunny_cove"},
                        {cpuinfo_uarch_zen, "zen"},
                        {cpuinfo_uarch_zen2, "zen2"},
                        {cpuinfo_uarch_zen3, "zen3"},
                        {cpuinfo_uarch_cortex_a53, "cortex_a53"},
                        {cpuinfo_uarch_cortex_a55, "cortex_a55"},
                        {cpuinfo_uarch_cortex_a72, "cortex_a72"},
                        {cpuinfo_uarch_cortex_a76, "cortex_a76"},
                        {cpuinfo_uarch_neoverse_n1, "neoverse_n1"},
                        {cpuinfo_uarch_neoverse_n2, "neoverse_n2"},
                        {cpuinfo_uarch_neoverse_v1, "neoverse_v1"}});
}

uint64_t SizeOf(const cpuinfo_cache* cache) { return cache != nullptr ? cache->size : 0; }

CpuDescriptor Detect() {
  // cpuinfo fails where /sys is hidden; the architecture and the features are known without it.
  const bool detected = cpuinfo_initialize() && cpuinfo_get_cores_count() > 0;
  CpuDescriptor processor = detected ? DescribeCore(*cpuinfo_get_core(0)) : CpuDescriptor{};
  if (detected) {
    processor.name = cpuinfo_get_package(0)->name;
    processor.l1_data_bytes = SizeOf(cpuinfo_get_l1d_cache(0));
    processor.l2_bytes = SizeOf(cpuinfo_get_l2_cache(0));
    processor.l3_bytes = SizeOf(cpuinfo_get_l3_cache(0));
  }
  processor.architecture = CPUINFO_ARCH_X86_64 != 0 ? "x86_64" : "aarch64";
  for (const InstructionSet supported : SupportedInstructionSets()) {
    if (supported != InstructionSet::kBaseline) processor.features.emplace(InstructionSetName(supported));
  }
  return processor;
}

}  // namespace

CpuDescriptor DescribeCore(const cpuinfo_core& core) {
  CpuDescriptor processor;
  processor.vendor = VendorName(core.vendor);
  processor.microarchitecture = MicroarchitectureName(core.uarch);
#if CPUINFO_ARCH_X86_64
  const uint32_t base_family = core.cpuid >> 8 & 0xF;
  processor.family = base_family + (base_family == 0xF ? core.cpuid >> 20 & 0xFF : 0);
  processor.model = (core.cpuid >> 4 & 0xF) | (core.cpuid >> 12 & 0xF0);
#else
  processor.family = core.midr >> 24;
  processor.model = core.midr >> 4 & 0xFFF;
#endif
  return processor;
}

const CpuDescriptor& GetCpuDescriptor() {
  const runtime::ForkDelay delay;
  static const CpuDescriptor kProcessor = Detect();
  return kProcessor;
}

}  // namespace opweave::platform
