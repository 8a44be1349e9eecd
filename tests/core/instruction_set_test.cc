#include "opweave/platform/instruction_set.h"

#include <sstream>

#include "opweave/simd/targets.h"
#include "support/assertions.h"

#include <hwy/highway.h>

namespace opweave::testing {
namespace {

#ifdef __x86_64__
/// SSE2 is part of x86-64, and evex512 only tells a compiler that it may use wide registers.
std::vector<std::string> FeaturesIn(const std::string& target) {
  std::vector<std::string> features;
  std::istringstream text(target);
  for (std::string feature; std::getline(text, feature, ',');) {
    if (feature != "sse2" && feature != "evex512") features.push_back(feature);
  }
  return features;
}

TEST(InstructionSets, NeedEveryFeatureThatHighwayCompilesThemWith) {
  using enum runtime::InstructionSet;
  const std::vector<std::string> all = FeaturesIn(HWY_TARGET_STR_AVX3 ",popcnt,avx512cd");
  const std::vector<std::string> of_avx2 = FeaturesIn(HWY_TARGET_STR_AVX2 ",popcnt");
  EXPECT_EQ(platform::X86InstructionSets({all.begin(), all.end()}).back(), kAvx512);
  for (const std::string& lacking : all) {
    std::vector<std::string_view> rest(all.begin(), all.end());
    std::erase(rest, lacking);
#ifndef OPWEAVE_WITHOUT_SSSE3
    if (lacking == "ssse3") {
      EXPECT_THROW(platform::X86InstructionSets(rest), Error);
      continue;
    }
#endif
    EXPECT_EQ(platform::X86InstructionSets(rest).back(),
              std::ranges::count(of_avx2, lacking) > 0 ? kBaseline : kAvx2)
        << lacking;
  }
}
#endif

}  // namespace
}  // namespace opweave::testing
