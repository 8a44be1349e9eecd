#include <cpuinfo.h>
#include <sched.h>

#include <fstream>

#include "opweave/platform/available_cpus.h"
#include "opweave/platform/available_memory.h"
#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

using namespace platform;

void Write(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << text;
}

TEST(AvailableCpus, FollowsTheAffinityMask) {
  const pid_t child = Spawn([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    return static_cast<int>(SharedThreadPool()->concurrency());
  });
  EXPECT_EQ(Await(child), 1);
}

TEST(AvailableCpus, TakesTheTightestQuotaOfAnyParentGroupRoundedUp) {
  const TemporaryFolder root;
  Write(root / "proc/self/cgroup", "0::/pod/app\n");
  Write(root / "sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(ControlGroupCpuLimit(root / ""), std::nullopt);
  Write(root / "sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  Write(root / "sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(ControlGroupCpuLimit(root / ""), 3);
}

TEST(AvailableCpus, ReadsVersionOneControlGroups) {
  const TemporaryFolder root;
  Write(root / "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  Write(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  Write(root / "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(ControlGroupCpuLimit(root / ""), 1);
}

TEST(AvailableMemory, IsTheTightestLimitOfEitherVersionOfControlGroups) {
  const TemporaryFolder root;
  Write(root / "proc/self/cgroup", "4:memory:/docker/abc\n0::/pod/app\n");
  Write(root / "sys/fs/cgroup/pod/app/memory.max", "max\n");
  EXPECT_GT(AvailableMemory(root / ""), 1 << 28);
  Write(root / "sys/fs/cgroup/pod/memory.max", "5000\n");
  EXPECT_EQ(AvailableMemory(root / ""), 5000);
  Write(root / "sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
  EXPECT_EQ(AvailableMemory(root / ""), 4000);
}

TEST(CpuDescriptor, DescribesThisMachine) {
  const CpuDescriptor& processor = GetCpuDescriptor();
  EXPECT_THAT(processor.architecture, ::testing::AnyOf("x86_64", "aarch64"));
  EXPECT_EQ(processor.features.size(), SupportedInstructionSets().size() - 1);
}

TEST(CpuDescriptor, IdentifiesByNumberAProcessorThatCpuinfoCannotName) {
  cpuinfo_core core{};
  core.vendor = cpuinfo_vendor_amd;
  core.uarch = cpuinfo_uarch_unknown;
#if CPUINFO_ARCH_X86_64
  core.cpuid = 0x00B40F40;
#else
  core.midr = 0x1A000440;
#endif
  const CpuDescriptor processor = DescribeCore(core);
  EXPECT_EQ(processor.microarchitecture, "");
  EXPECT_TRUE((CpuSelector{.vendor = "amd", .family = 0x1A, .models = {0x44}}.Matches(processor)));
  EXPECT_FALSE(CpuSelector{.microarchitecture = "zen3"}.Matches(processor));
}

TEST(CpuSelector, EveryGivenFieldMustHold) {
  const CpuDescriptor zen = Zen().processor;
  EXPECT_TRUE((CpuSelector{"x86_64", "amd", 25, {1, 33}, "zen3", {"avx2"}, {"avx512"}}.Matches(zen)));
  for (const CpuSelector& other :
       {CpuSelector{.architecture = "aarch64"}, CpuSelector{.vendor = "intel"},
        CpuSelector{.vendor = "amd", .family = 23}, CpuSelector{.vendor = "amd", .family = 25, .models = {1}},
        CpuSelector{.microarchitecture = "zen2"}, CpuSelector{.required_features = {"avx2", "avx512"}},
        CpuSelector{.excluded_features = {"avx2"}}}) {
    EXPECT_FALSE(other.Matches(zen));
  }
}

}  // namespace
}  // namespace opweave::testing
