#include "opweave/platform/instruction_set.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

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

// These are the features that Highway compiles each target for. Its own test of them is in its shared
// library, on which an operator library must not depend.
std::vector<InstructionSet> SupportedInstructionSets() {
  std::vector<InstructionSet> supported = {InstructionSet::kBaseline};
#ifdef __aarch64__
  if ((getauxval(AT_HWCAP) & HWCAP_AES) != 0) supported.push_back(InstructionSet::kNeon);
#else
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2") ||
      !__builtin_cpu_supports("aes") || !__builtin_cpu_supports("pclmul"))
    return supported;
  supported.push_back(InstructionSet::kAvx2);
#ifndef OPWEAVE_WITHOUT_AVX512
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd"))
    supported.push_back(InstructionSet::kAvx512);
#endif
#endif
  return supported;
}

InstructionSet DefaultInstructionSet() {
  static const InstructionSet kDefault = ChooseDefault();
  return kDefault;
}

}  // namespace opweave::platform
