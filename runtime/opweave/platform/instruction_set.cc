#include "opweave/platform/instruction_set.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#else
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"

namespace opweave::platform {
namespace {

#ifndef __aarch64__
/// The built-in also asks whether the system saves the registers. Clang 14's does not know F16C.
std::vector<std::string_view> X86Features() {
  __builtin_cpu_init();
  unsigned unused = 0;
  unsigned flags = 0;
  __get_cpuid(1, &unused, &unused, &flags, &unused);
  std::vector<std::string_view> features;
  if ((flags & bit_F16C) != 0) features.emplace_back("f16c");
#define OPWEAVE_ASK(name) \
  if (__builtin_cpu_supports(name)) features.emplace_back(name)
  // clang-format off
  OPWEAVE_ASK("ssse3"); OPWEAVE_ASK("sse4.1"); OPWEAVE_ASK("sse4.2"); OPWEAVE_ASK("popcnt"); OPWEAVE_ASK("pclmul");
  OPWEAVE_ASK("aes"); OPWEAVE_ASK("avx"); OPWEAVE_ASK("avx2"); OPWEAVE_ASK("bmi"); OPWEAVE_ASK("bmi2");
  OPWEAVE_ASK("fma"); OPWEAVE_ASK("avx512f"); OPWEAVE_ASK("avx512cd"); OPWEAVE_ASK("avx512vl");
  OPWEAVE_ASK("avx512dq"); OPWEAVE_ASK("avx512bw");
  // clang-format on
#undef OPWEAVE_ASK
  return features;
}
#endif

std::vector<InstructionSet> DetectInstructionSets() {
#ifdef __aarch64__
  if ((getauxval(AT_HWCAP) & HWCAP_AES) == 0) return {InstructionSet::kBaseline};
  return {InstructionSet::kBaseline, InstructionSet::kNeon};
#else
  std::vector<InstructionSet> supported = X86InstructionSets(X86Features());
#ifdef OPWEAVE_WITHOUT_AVX512
  std::erase(supported, InstructionSet::kAvx512);
#endif
  return supported;
#endif
}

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
std::vector<InstructionSet> X86InstructionSets(const std::vector<std::string_view>& features) {
  const auto has_all = [&features](std::initializer_list<std::string_view> needed) {
    return std::ranges::all_of(needed, [&](auto name) { return std::ranges::count(features, name) > 0; });
  };
#ifndef OPWEAVE_WITHOUT_SSSE3
  if (!has_all({"ssse3"})) Fail("this processor lacks SSSE3; build opweave with OPWEAVE_SSSE3=OFF for it");
#endif
  if (!has_all({"ssse3", "sse4.1", "sse4.2", "popcnt", "pclmul", "aes", "avx", "avx2", "bmi", "bmi2", "fma",
                "f16c"}))
    return {InstructionSet::kBaseline};
  if (!has_all({"avx512f", "avx512cd", "avx512vl", "avx512dq", "avx512bw"}))
    return {InstructionSet::kBaseline, InstructionSet::kAvx2};
  return {InstructionSet::kBaseline, InstructionSet::kAvx2, InstructionSet::kAvx512};
}

std::vector<InstructionSet> SupportedInstructionSets() {
  const runtime::ForkDelay delay;
  // A virtual machine traps CPUID, so it is asked once. Never destroyed, as threads may outlive the statics.
  static const auto& supported = *new std::vector(DetectInstructionSets());
  return supported;
}

InstructionSet DefaultInstructionSet() {
  const runtime::ForkDelay delay;
  static const InstructionSet kDefault = ChooseDefault();
  return kDefault;
}

}  // namespace opweave::platform
