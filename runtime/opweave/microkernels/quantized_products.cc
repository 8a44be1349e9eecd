// Highway has no dot product of bytes, so these microkernels use the compiler's vectors and a few intrinsics.
#include "opweave/microkernels/quantized_products.h"

#include <utility>

#include "opweave/base/shape.h"
#include "opweave/microkernels/quantized_vectors.h"

#if HWY_ARCH_X86_64
#include <cpuid.h>
#elif HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

namespace opweave::microkernels {
namespace {

using namespace runtime;

constexpr int64_t kTileRows = 6;

constexpr int kSecondLevel = 2;

/// Prefetches `bytes` after `start`, which may be past the end of its array.
template <int kLocality = 3>
OPWEAVE_PRIMITIVE void PrefetchAt(const void* start, int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(start) + bytes), 0, kLocality);
}

[[maybe_unused]] constexpr QuantizedMicrokernels Extended(QuantizedMicrokernels kernels,
                                                          void (*multiply_unpacked)(const UnpackedProduct&),
                                                          const QuantizedMicrokernels* in_runs = nullptr) {
  kernels.multiply_unpacked = multiply_unpacked;
  kernels.in_runs = in_runs;
  return kernels;
}

namespace portable {
using namespace vectors128;
constexpr const char* kName = "portable";
constexpr ElementType kLeftType = kInt16;
constexpr int64_t kStepBytes = 8;
constexpr int64_t kTileVectors = 2;
constexpr int64_t kRoundedRows = 2;

/// Part `index` of each lane, of `kBits` bits, with its sign.
template <int kBits>
OPWEAVE_PRIMITIVE Ints Part(Ints lanes, int64_t index) {
  return reinterpret_cast<Ints>(reinterpret_cast<Words>(lanes) << (32 - kBits * (index + 1))) >> (32 - kBits);
}
OPWEAVE_PRIMITIVE Ints LoadStep(const int8_t* b) {
  using Shorts [[gnu::vector_size(16)]] = int16_t;
  return reinterpret_cast<Ints>(Shorts{b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]});
}
OPWEAVE_PRIMITIVE Ints AddStep(Ints total, Ints a, Ints b) {
  return reinterpret_cast<Ints>(
      reinterpret_cast<Words>(total) +
      reinterpret_cast<Words>(Part<16>(a, 0) * Part<16>(b, 0) + Part<16>(a, 1) * Part<16>(b, 1)));
}
inline Ints AddCodes(Ints partial, Ints codes, Ints a) {
  for (int64_t index = 0; index < 4; ++index) partial += Part<8>(codes, index) * Part<8>(a, index);
  return partial;
}
OPWEAVE_PRIMITIVE Ints Total(Ints partial) { return partial; }

#include "opweave/microkernels/quantized_tiles-inl.h"
}  // namespace portable

#if HWY_ARCH_X86_64
HWY_PUSH_ATTRIBUTES("avx2,fma")
namespace avx2 {
using namespace vectors256;
constexpr const char* kName = "avx2";
constexpr ElementType kLeftType = kInt16;
constexpr int64_t kStepBytes = 16;
constexpr int64_t kTileVectors = 2;
constexpr int64_t kRoundedRows = 4;
OPWEAVE_PRIMITIVE Ints LoadStep(const int8_t* b) {
  return AsInts(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(b))));
}
OPWEAVE_PRIMITIVE Ints AddStep(Ints total, Ints a, Ints b) {
  OPWEAVE_ADD_IN_PLACE("d", total, AsInts(_mm256_madd_epi16(Raw(a), Raw(b))));
  return total;
}
OPWEAVE_PRIMITIVE Ints AddCodes(Ints partial, Ints codes, Ints a) {
  return InRegister(AsInts(_mm256_add_epi16(Raw(partial), _mm256_maddubs_epi16(Raw(codes), Raw(a)))));
}
OPWEAVE_PRIMITIVE Ints Total(Ints partial) {
  return AsInts(_mm256_madd_epi16(Raw(partial), _mm256_set1_epi16(1)));
}

#include "opweave/microkernels/quantized_tiles-inl.h"
#include "opweave/microkernels/unpacked_tiles-inl.h"
constexpr QuantizedMicrokernels kAllKernels = Extended(kKernels, MultiplyUnpacked, &kKernelsInRuns<>);
}  // namespace avx2
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx2,fma,avxvnni")
namespace avx_vnni {
using namespace vectors256;
constexpr const char* kName = "avx_vnni";
constexpr ElementType kLeftType = kUint8;
constexpr int64_t kStepBytes = 32;
constexpr int64_t kTileVectors = 2;
constexpr int64_t kRoundedRows = 4;
OPWEAVE_PRIMITIVE Ints LoadStep(const int8_t* b) {
  return AsInts(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(b)));
}
OPWEAVE_PRIMITIVE Ints AddStep(Ints total, Ints a, Ints b) {
  return InRegister(AsInts(_mm256_dpbusd_avx_epi32(Raw(total), Raw(a), Raw(b))));
}
OPWEAVE_PRIMITIVE Ints AddCodes(Ints partial, Ints codes, Ints a) { return AddStep(partial, codes, a); }
OPWEAVE_PRIMITIVE Ints Total(Ints partial) { return partial; }

#include "opweave/microkernels/quantized_tiles-inl.h"
constexpr QuantizedMicrokernels kAllKernels = Extended(kKernels, avx2::MultiplyUnpacked);
}  // namespace avx_vnni
HWY_POP_ATTRIBUTES

#ifndef OPWEAVE_WITHOUT_AVX512
HWY_PUSH_ATTRIBUTES("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq")
namespace avx512 {
using namespace vectors512;
constexpr const char* kName = "avx512";
constexpr ElementType kLeftType = kInt16;
constexpr int64_t kStepBytes = 32;
constexpr int64_t kTileVectors = 4;
constexpr int64_t kRoundedRows = 6;
OPWEAVE_PRIMITIVE Ints LoadStep(const int8_t* b) {
  return AsInts(_mm512_cvtepi8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(b))));
}
OPWEAVE_PRIMITIVE Ints AddStep(Ints total, Ints a, Ints b) {
  OPWEAVE_ADD_IN_PLACE("d", total, AsInts(_mm512_madd_epi16(Raw(a), Raw(b))));
  return total;
}
OPWEAVE_PRIMITIVE Ints AddCodes(Ints partial, Ints codes, Ints a) {
  return InRegister(AsInts(_mm512_add_epi16(Raw(partial), _mm512_maddubs_epi16(Raw(codes), Raw(a)))));
}
OPWEAVE_PRIMITIVE Ints Total(Ints partial) {
  return AsInts(_mm512_madd_epi16(Raw(partial), _mm512_set1_epi16(1)));
}

#include "opweave/microkernels/quantized_tiles-inl.h"
#include "opweave/microkernels/unpacked_tiles-inl.h"
constexpr QuantizedMicrokernels kAllKernels = Extended(kKernels, MultiplyUnpacked, &kKernelsInRuns<>);
}  // namespace avx512
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")
namespace avx512_vnni {
using namespace vectors512;
constexpr const char* kName = "avx512_vnni";
constexpr ElementType kLeftType = kUint8;
constexpr int64_t kStepBytes = 64;
constexpr int64_t kTileVectors = 4;
constexpr int64_t kRoundedRows = 6;
OPWEAVE_PRIMITIVE Ints LoadStep(const int8_t* b) {
  return AsInts(_mm512_loadu_si512(reinterpret_cast<const __m512i*>(b)));
}
OPWEAVE_PRIMITIVE Ints AddStep(Ints total, Ints a, Ints b) {
  return InRegister(AsInts(_mm512_dpbusd_epi32(Raw(total), Raw(a), Raw(b))));
}
OPWEAVE_PRIMITIVE Ints AddCodes(Ints partial, Ints codes, Ints a) { return AddStep(partial, codes, a); }
OPWEAVE_PRIMITIVE Ints Total(Ints partial) { return partial; }

#include "opweave/microkernels/quantized_tiles-inl.h"
constexpr QuantizedMicrokernels kAllKernels = Extended(kKernels, avx512::MultiplyUnpacked);
}  // namespace avx512_vnni
HWY_POP_ATTRIBUTES

#endif

bool HasAvxVnni() {
  unsigned registers[4] = {};
  return __get_cpuid_count(7, 1, &registers[0], &registers[1], &registers[2], &registers[3]) != 0 &&
         (registers[0] & 1U << 4) != 0;
}
#elif HWY_ARCH_ARM_A64
#ifdef __clang__
#define OPWEAVE_DOTPROD "dotprod"
#else
#define OPWEAVE_DOTPROD "arch=armv8.2-a+dotprod"
#endif
HWY_PUSH_ATTRIBUTES(OPWEAVE_DOTPROD)
namespace neon_dotprod {
using namespace vectors128;
constexpr const char* kName = "neon_dotprod";
constexpr ElementType kLeftType = kInt8;
constexpr int64_t kStepBytes = 16;
constexpr int64_t kTileVectors = 4;
constexpr int64_t kRoundedRows = 6;
OPWEAVE_PRIMITIVE Ints LoadStep(const int8_t* b) { return vreinterpretq_s32_s8(vld1q_s8(b)); }
OPWEAVE_PRIMITIVE Ints AddStep(Ints total, Ints a, Ints b) {
  return vdotq_s32(total, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
}
OPWEAVE_PRIMITIVE Ints AddCodes(Ints partial, Ints codes, Ints a) { return AddStep(partial, codes, a); }
OPWEAVE_PRIMITIVE Ints Total(Ints partial) { return partial; }

#include "opweave/microkernels/quantized_tiles-inl.h"
}  // namespace neon_dotprod
HWY_POP_ATTRIBUTES

#endif

struct Choices {
  Choices() {
    Add(portable::kKernels, InstructionSet::kBaseline);
#if HWY_ARCH_X86_64
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
    const bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512dq");
    Add(avx2::kAllKernels, InstructionSet::kAvx2);
    // An AVX-512 processor that is limited to AVX2 stands in for one with AVX2 alone, so it gets no VNNI.
    if (HasAvxVnni())
      Add(avx_vnni::kAllKernels, has_avx512 ? InstructionSet::kAvx512 : InstructionSet::kAvx2);
#ifndef OPWEAVE_WITHOUT_AVX512
    if (has_avx512) Add(avx512::kAllKernels, InstructionSet::kAvx512);
    if (has_avx512 && __builtin_cpu_supports("avx512vnni"))
      Add(avx512_vnni::kAllKernels, InstructionSet::kAvx512);
#endif
#elif HWY_ARCH_ARM_A64
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) Add(neon_dotprod::kKernels, InstructionSet::kNeon);
#endif
  }

  void Add(const QuantizedMicrokernels& kernels, InstructionSet instruction_set) {
    supported.push_back(&kernels);
    best[static_cast<size_t>(instruction_set)] = &kernels;
  }

  std::vector<const QuantizedMicrokernels*> supported;
  const QuantizedMicrokernels* best[kInstructionSetCount] = {};
};

const Choices& TheChoices() {
  static const Choices kChoices;
  return kChoices;
}

}  // namespace

const std::vector<const QuantizedMicrokernels*>& SupportedQuantizedMicrokernels() {
  return TheChoices().supported;
}

const QuantizedMicrokernels& QuantizedFor(InstructionSet instruction_set) {
  return *WidestUpTo(instruction_set, TheChoices().best);
}

}  // namespace opweave::microkernels
