// What the quantised microkernels do with vectors of each width, apart from their dot products.
//
//   MulAdd(a, b, c)
//   Rounded(x)                 To nearest even. NaN gives a large negative number, and a large x stays large.
//   PackBytes(wholes, zero)    Adds the zero to four vectors, and saturates them to unsigned bytes. Each
//                              16 bytes of the result take four lanes of each vector in turn.
//   InOrder(bytes)             Rearranges that result to have all the lanes of each vector in turn.
//   Interleave(a, b, c, out)   The reverse of PackBytes' order, with a byte of a, b, c and c in each lane.
//   LoadBytes(from, count), StoreBytes(bytes, to, count)
//   StoreHalves(bytes, first, second, count)    Stores the first `count` bytes of each half.
//   WidenBytes(from, count)    A lane for each unsigned byte.
//
// On x86:
//   WidenRows(first, second, out)    An int16 of each row in a lane. The columns may be out of order.
//   PutInOrder(low, high)            Rearranges such vectors to have consecutive columns.
#pragma once

#include <hwy/base.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#if HWY_ARCH_X86_64
#include <immintrin.h>
#elif HWY_ARCH_ARM_A64
#include <arm_neon.h>
#endif

// A loop that is unrolled whole, so that arrays of vectors stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define OPWEAVE_EACH(index, count) _Pragma("GCC unroll 16") for (int64_t index = 0; index < (count); ++index)
#define OPWEAVE_PRIMITIVE [[gnu::always_inline]] inline

// GCC would otherwise reorder integer sums, and copy or spill them.
#if HWY_ARCH_X86_64
#define OPWEAVE_KEEP_IN_REGISTER(vector) asm("" : "+v"(vector))
#define OPWEAVE_ADD_IN_PLACE(width, sum, term) asm("vpadd" width " %1, %0, %0" : "+v"(sum) : "v"(term))
#else
#define OPWEAVE_KEEP_IN_REGISTER(vector) static_cast<void>(vector)
#endif

namespace opweave::microkernels {

/// A magnitude that saturates a byte, whatever the zero point.
inline constexpr float kBeyondBytes = 512;

namespace vectors128 {
using Ints [[gnu::vector_size(16)]] = int32_t;
using Words [[gnu::vector_size(16)]] = uint32_t;
using Floats [[gnu::vector_size(16)]] = float;
using Bytes [[gnu::vector_size(16)]] = uint8_t;

#if HWY_ARCH_ARM_A64
OPWEAVE_PRIMITIVE Floats MulAdd(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
OPWEAVE_PRIMITIVE Ints Rounded(Floats x) { return vcvtnq_s32_f32(x == x ? x : Floats{} - kBeyondBytes); }
OPWEAVE_PRIMITIVE Ints PackBytes(const Ints (&wholes)[4], int16_t zero) {
  const int16x8_t low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(wholes[0]), wholes[1]), vdupq_n_s16(zero));
  const int16x8_t high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(wholes[2]), wholes[3]), vdupq_n_s16(zero));
  return vreinterpretq_s32_u8(vqmovun_high_s16(vqmovun_s16(low), high));
}
OPWEAVE_PRIMITIVE void Interleave(Ints a, Ints b, Ints c, Ints (&out)[4]) {
  const int8x16x2_t first = vzipq_s8(vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
  const int8x16x2_t last = vzipq_s8(vreinterpretq_s8_s32(c), vreinterpretq_s8_s32(c));
  OPWEAVE_EACH(half, 2) {
    const int16x8x2_t both =
        vzipq_s16(vreinterpretq_s16_s8(first.val[half]), vreinterpretq_s16_s8(last.val[half]));
    OPWEAVE_EACH(side, 2) out[2 * half + side] = vreinterpretq_s32_s16(both.val[side]);
  }
}
#else
OPWEAVE_PRIMITIVE Floats MulAdd(Floats a, Floats b, Floats c) { return a * b + c; }
inline Ints Rounded(Floats x) {
  constexpr float kRounder = 0x1.8p23F;
  x = x > -kBeyondBytes ? x : Floats{} - kBeyondBytes;
  return __builtin_convertvector((x < kBeyondBytes ? x : Floats{} + kBeyondBytes) + kRounder - kRounder,
                                 Ints);
}
inline Ints PackBytes(const Ints (&wholes)[4], int16_t zero) {
  Bytes bytes = {};
  for (int at = 0; at < 16; ++at) bytes[at] = std::clamp(wholes[at / 4][at % 4] + zero, 0, 255);
  return reinterpret_cast<Ints>(bytes);
}
inline void Interleave(Ints a, Ints b, Ints c, Ints (&out)[4]) {
  for (int at = 0; at < 16; ++at) {
    const auto byte_of = [at](Ints row) -> uint32_t { return reinterpret_cast<Bytes>(row)[at]; };
    out[at / 4][at % 4] = static_cast<int32_t>(byte_of(a) | byte_of(b) << 8 | byte_of(c) * 0x01010000U);
  }
}
#endif

OPWEAVE_PRIMITIVE Ints InOrder(Ints bytes) { return bytes; }
OPWEAVE_PRIMITIVE Ints LoadBytes(const uint8_t* from, int64_t count) {
  Ints bytes = {};
  count >= 16 ? std::memcpy(&bytes, from, 16) : std::memcpy(&bytes, from, count);
  return bytes;
}
OPWEAVE_PRIMITIVE void StoreBytes(Ints bytes, uint8_t* to, int64_t count) {
  count >= 16 ? std::memcpy(to, &bytes, 16) : std::memcpy(to, &bytes, count);
}
OPWEAVE_PRIMITIVE void StoreHalves(Ints bytes, uint8_t* first, uint8_t* second, int64_t count) {
  StoreBytes(bytes, first, count);
  StoreBytes(Ints{bytes[2], bytes[3]}, second, count);
}
OPWEAVE_PRIMITIVE Ints WidenBytes(const uint8_t* from, int64_t count) {
  return Ints{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, count > 3 ? from[3] : 0};
}
}  // namespace vectors128

#if HWY_ARCH_X86_64
HWY_PUSH_ATTRIBUTES("avx2,fma")
namespace vectors256 {
using Ints [[gnu::vector_size(32)]] = int32_t;
using Words [[gnu::vector_size(32)]] = uint32_t;
using Floats [[gnu::vector_size(32)]] = float;

OPWEAVE_PRIMITIVE __m256i Raw(Ints lanes) { return reinterpret_cast<__m256i>(lanes); }
OPWEAVE_PRIMITIVE Ints AsInts(__m256i raw) { return reinterpret_cast<Ints>(raw); }
OPWEAVE_PRIMITIVE Ints InRegister(Ints sum) {
  OPWEAVE_KEEP_IN_REGISTER(sum);
  return sum;
}
OPWEAVE_PRIMITIVE Floats MulAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
OPWEAVE_PRIMITIVE Ints Rounded(Floats x) {
  return AsInts(_mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(kBeyondBytes), x)));
}
OPWEAVE_PRIMITIVE Ints PackBytes(const Ints (&wholes)[4], int16_t zero) {
  const __m256i zeros = _mm256_set1_epi16(zero);
  return AsInts(
      _mm256_packus_epi16(_mm256_adds_epi16(_mm256_packs_epi32(Raw(wholes[0]), Raw(wholes[1])), zeros),
                          _mm256_adds_epi16(_mm256_packs_epi32(Raw(wholes[2]), Raw(wholes[3])), zeros)));
}
OPWEAVE_PRIMITIVE Ints InOrder(Ints bytes) {
  return __builtin_shufflevector(bytes, bytes, 0, 4, 1, 5, 2, 6, 3, 7);
}
OPWEAVE_PRIMITIVE void Interleave(Ints a, Ints b, Ints c, Ints (&out)[4]) {
  const __m256i first[] = {_mm256_unpacklo_epi8(Raw(a), Raw(b)), _mm256_unpackhi_epi8(Raw(a), Raw(b))};
  const __m256i last[] = {_mm256_unpacklo_epi8(Raw(c), Raw(c)), _mm256_unpackhi_epi8(Raw(c), Raw(c))};
  OPWEAVE_EACH(half, 2) {
    out[2 * half] = AsInts(_mm256_unpacklo_epi16(first[half], last[half]));
    out[2 * half + 1] = AsInts(_mm256_unpackhi_epi16(first[half], last[half]));
  }
}
OPWEAVE_PRIMITIVE Ints LoadBytes(const uint8_t* from, int64_t count) {
  if (count >= 32) return AsInts(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  Ints bytes = {};
  std::memcpy(&bytes, from, count);
  return bytes;
}
OPWEAVE_PRIMITIVE void StoreBytes(Ints bytes, uint8_t* to, int64_t count) {
  if (count >= 32) return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), Raw(bytes));
  // In pieces, as a call of memcpy would spill the tile, and masked stores are slow on AMD.
  __m128i rest = _mm256_castsi256_si128(Raw(bytes));
  if ((count & 16) != 0) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), rest);
    rest = _mm256_extracti128_si256(Raw(bytes), 1);
  }
  if ((count & 8) != 0) {
    _mm_storeu_si64(to + (count & 16), rest);
    rest = _mm_srli_si128(rest, 8);
  }
  auto word = static_cast<uint64_t>(_mm_cvtsi128_si64(rest));
  if ((count & 4) != 0) {
    std::memcpy(to + (count & 24), &word, 4);
    word >>= 32;
  }
  for (int64_t at = count & 28; at < count; ++at, word >>= 8) to[at] = static_cast<uint8_t>(word);
}
OPWEAVE_PRIMITIVE void StoreHalves(Ints bytes, uint8_t* first, uint8_t* second, int64_t count) {
  if (count == 16)
    return _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(second), reinterpret_cast<__m128i*>(first),
                                Raw(bytes));
  StoreBytes(bytes, first, count);
  StoreBytes(__builtin_shufflevector(bytes, bytes, 4, 5, 6, 7, 4, 5, 6, 7), second, count);
}
OPWEAVE_PRIMITIVE Ints WidenBytes(const uint8_t* from, int64_t count) {
  return AsInts(_mm256_cvtepu8_epi32(count >= 8 ? _mm_loadu_si64(from)
                                                : _mm256_castsi256_si128(Raw(LoadBytes(from, count)))));
}
template <bool kIsSigned>
OPWEAVE_PRIMITIVE void WidenRows(const uint8_t* first, const uint8_t* second, Ints (&out)[2]) {
  const __m128i above = _mm_loadu_si128(reinterpret_cast<const __m128i*>(first));
  const __m128i below = _mm_loadu_si128(reinterpret_cast<const __m128i*>(second));
  OPWEAVE_EACH(half, 2) {
    const __m128i pairs = half == 0 ? _mm_unpacklo_epi8(above, below) : _mm_unpackhi_epi8(above, below);
    out[half] = AsInts(kIsSigned ? _mm256_cvtepi8_epi16(pairs) : _mm256_cvtepu8_epi16(pairs));
  }
}
OPWEAVE_PRIMITIVE void PutInOrder(Ints& /*low*/, Ints& /*high*/) {}
}  // namespace vectors256
HWY_POP_ATTRIBUTES

#ifndef OPWEAVE_WITHOUT_AVX512
HWY_PUSH_ATTRIBUTES("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq")
namespace vectors512 {
using Ints [[gnu::vector_size(64)]] = int32_t;
using Words [[gnu::vector_size(64)]] = uint32_t;
using Floats [[gnu::vector_size(64)]] = float;

// GCC 12 warns of the intrinsics that have no mask.
inline constexpr __mmask16 kAllLanes = 0xFFFF;

OPWEAVE_PRIMITIVE __m512i Raw(Ints lanes) { return reinterpret_cast<__m512i>(lanes); }
OPWEAVE_PRIMITIVE Ints AsInts(__m512i raw) { return reinterpret_cast<Ints>(raw); }
OPWEAVE_PRIMITIVE Ints InRegister(Ints sum) {
  OPWEAVE_KEEP_IN_REGISTER(sum);
  return sum;
}
OPWEAVE_PRIMITIVE Floats MulAdd(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
OPWEAVE_PRIMITIVE Ints Rounded(Floats x) {
  return AsInts(
      _mm512_maskz_cvtps_epi32(kAllLanes, _mm512_maskz_min_ps(kAllLanes, _mm512_set1_ps(kBeyondBytes), x)));
}
OPWEAVE_PRIMITIVE Ints PackBytes(const Ints (&wholes)[4], int16_t zero) {
  const __m512i zeros = _mm512_set1_epi16(zero);
  return AsInts(
      _mm512_packus_epi16(_mm512_adds_epi16(_mm512_packs_epi32(Raw(wholes[0]), Raw(wholes[1])), zeros),
                          _mm512_adds_epi16(_mm512_packs_epi32(Raw(wholes[2]), Raw(wholes[3])), zeros)));
}
OPWEAVE_PRIMITIVE Ints InOrder(Ints bytes) {
  return __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
}
OPWEAVE_PRIMITIVE void Interleave(Ints a, Ints b, Ints c, Ints (&out)[4]) {
  const __m512i first[] = {_mm512_unpacklo_epi8(Raw(a), Raw(b)), _mm512_unpackhi_epi8(Raw(a), Raw(b))};
  const __m512i last[] = {_mm512_unpacklo_epi8(Raw(c), Raw(c)), _mm512_unpackhi_epi8(Raw(c), Raw(c))};
  OPWEAVE_EACH(half, 2) {
    out[2 * half] = AsInts(_mm512_unpacklo_epi16(first[half], last[half]));
    out[2 * half + 1] = AsInts(_mm512_unpackhi_epi16(first[half], last[half]));
  }
}
OPWEAVE_PRIMITIVE uint64_t FirstBits(int64_t count) {
  return ~uint64_t{0} >> (64 - std::min<int64_t>(count, 64));
}
OPWEAVE_PRIMITIVE Ints LoadBytes(const uint8_t* from, int64_t count) {
  return AsInts(_mm512_maskz_loadu_epi8(FirstBits(count), from));
}
OPWEAVE_PRIMITIVE void StoreBytes(Ints bytes, uint8_t* to, int64_t count) {
  _mm512_mask_storeu_epi8(to, FirstBits(count), Raw(bytes));
}
OPWEAVE_PRIMITIVE void StoreHalves(Ints bytes, uint8_t* first, uint8_t* second, int64_t count) {
  const auto mask = static_cast<__mmask32>(FirstBits(count));
  _mm256_mask_storeu_epi8(first, mask,
                          vectors256::Raw(__builtin_shufflevector(bytes, bytes, 0, 1, 2, 3, 4, 5, 6, 7)));
  _mm256_mask_storeu_epi8(
      second, mask, vectors256::Raw(__builtin_shufflevector(bytes, bytes, 8, 9, 10, 11, 12, 13, 14, 15)));
}
OPWEAVE_PRIMITIVE Ints WidenBytes(const uint8_t* from, int64_t count) {
  return AsInts(_mm512_maskz_cvtepu8_epi32(
      kAllLanes, _mm_maskz_loadu_epi8(static_cast<__mmask16>(FirstBits(count)), from)));
}
template <bool kIsSigned>
OPWEAVE_PRIMITIVE void WidenRows(const uint8_t* first, const uint8_t* second, Ints (&out)[2]) {
  __m512i rows[2];
  OPWEAVE_EACH(row, 2) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row == 0 ? first : second));
    rows[row] = kIsSigned ? _mm512_cvtepi8_epi16(bytes) : _mm512_cvtepu8_epi16(bytes);
  }
  out[0] = AsInts(_mm512_unpacklo_epi16(rows[0], rows[1]));
  out[1] = AsInts(_mm512_unpackhi_epi16(rows[0], rows[1]));
}
OPWEAVE_PRIMITIVE void PutInOrder(Ints& low, Ints& high) {
  const Ints first =
      __builtin_shufflevector(low, high, 0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23);
  high = __builtin_shufflevector(low, high, 8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31);
  low = first;
}
}  // namespace vectors512
HWY_POP_ATTRIBUTES
#endif
#endif

}  // namespace opweave::microkernels
