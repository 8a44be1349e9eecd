#include "opweave/platform/instruction_set.h"

#include <hwy/targets.h>

#include <array>
#include <cstdlib>

#include "opweave/base/error.h"

namespace opweave::platform {
namespace {

InstructionSet ChooseDefault() {
  const std::vector<InstructionSet> supported = SupportedInstructionSets();
  const char* wanted = std::getenv("OPWEAVE_INSTRUCTION_SET");
  if (wanted == nullptr || *wanted == '\0') return supported.back();
  for (const InstructionSet candidate : supported) {
    if (InstructionSetName(candidate) == wanted) return candidate;
  }
  Fail("OPWEAVE_INSTRUCTION_SET is '", wanted, "', but this processor runs ",
       Join(supported, InstructionSetName));
}

}  // namespace

std::string_view InstructionSetName(InstructionSet instruction_set) {
  constexpr std::array<std::string_view, runtime::kInstructionSetCount> kNames = {"baseline", "avx2",
                                                                                  "avx512", "neon"};
  return kNames.at(static_cast<size_t>(instruction_set));
}

std::vector<InstructionSet> SupportedInstructionSets() {
  static const auto kTargets = hwy::SupportedTargets();
  std::vector<InstructionSet> supported = {InstructionSet::kBaseline};
  if ((kTargets & HWY_AVX2) != 0) supported.push_back(InstructionSet::kAvx2);
#ifndef OPWEAVE_WITHOUT_AVX512
  if ((kTargets & HWY_AVX3) != 0) supported.push_back(InstructionSet::kAvx512);
#endif
  if ((kTargets & HWY_NEON) != 0) supported.push_back(InstructionSet::kNeon);
  return supported;
}

InstructionSet DefaultInstructionSet() {
  static const InstructionSet kDefault = ChooseDefault();
  return kDefault;
}

}  // namespace opweave::platform
